#include "collector/replay/sanitizer.h"

#include <dlfcn.h>
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <stdexcept>
#include <utility>

#include "patch_code.h"

namespace gprof::replay {
namespace {

void* sanitizer_library = nullptr;

void* sanitizer_function(const char* name) {
  void* address = ::dlsym(sanitizer_library, name);
  if (address == nullptr) throw std::runtime_error(std::string("it has no function ") + name);
  return address;
}

#define GPROF_SANITIZER(name) reinterpret_cast<decltype(&(name))>(sanitizer_function(#name))
#define GPROF_CHECKED(name, ...) check_sanitizer(#name, GPROF_SANITIZER(name)(__VA_ARGS__))

void check_sanitizer(const char* function, SanitizerResult result) {
  if (result == SANITIZER_SUCCESS) return;
  const char* text = nullptr;
  GPROF_SANITIZER(sanitizerGetResultString)(result, &text);
  throw std::runtime_error(std::string(function) + " failed with " +
                           (text != nullptr ? text : std::to_string(result)));
}

void ignore(void*, Sanitizer_CallbackDomain, Sanitizer_CallbackId, const void*) {}

}  // namespace

void load_sanitizer(const std::string& path) {
  sanitizer_library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (sanitizer_library == nullptr) throw std::runtime_error(::dlerror());
  Sanitizer_SubscriberHandle subscriber = nullptr;
  GPROF_CHECKED(sanitizerSubscribe, &subscriber, ignore, nullptr);
}

void load_patches(CUcontext context) {
  GPROF_CHECKED(sanitizerAddPatches, kPatchCode, context);
}

void patch_module(CUmodule module, bool has_probes) {
  for (const auto& [instruction, patch] : {
           std::pair{SANITIZER_INSTRUCTION_BLOCK_ENTER, "gprof_entry"},
           {SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "gprof_local"},
           {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "gprof_global"},
           {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "gprof_copy"},
           {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "gprof_shared"},
           {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "gprof_matrix"},
       }) {
    GPROF_CHECKED(sanitizerPatchInstructions, instruction, module, patch);
  }
  if (has_probes) {
    GPROF_CHECKED(sanitizerPatchInstructions, SANITIZER_INSTRUCTION_SHFL, module, "gprof_probe");
  }
  GPROF_CHECKED(sanitizerPatchModule, module);
}

void set_tally(CUfunction kernel, CUdeviceptr tally) {
  GPROF_CHECKED(sanitizerSetCallbackData, kernel, reinterpret_cast<const void*>(tally));
}

std::optional<CodeRange> find_function(CUmodule module, const std::string& name) {
  CodeRange range;
  const SanitizerResult result = GPROF_SANITIZER(sanitizerGetFunctionPcAndSize)(
      module, name.c_str(), &range.start, &range.bytes);
  return result == SANITIZER_SUCCESS ? std::optional(range) : std::nullopt;
}

}  // namespace gprof::replay
