#include "collector/addresses/sanitizer.h"

#include <dlfcn.h>
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <stdexcept>
#include <utility>

#include "patch_code.h"

namespace gprof::addresses {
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

void receive_resource(DriverListener& listener, Sanitizer_CallbackId id, const void* data) {
  const auto* context = static_cast<const Sanitizer_ResourceContextData*>(data);
  const auto* module = static_cast<const Sanitizer_ResourceModuleData*>(data);
  switch (id) {
    case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED:
      return listener.context_created(context->context);
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      return listener.context_ending(context->context);
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
      if (module->pCubin == nullptr) return;
      return listener.module_loaded(module->module, {module->pCubin, module->cubinSize});
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      return listener.module_unloading(module->module);
    default:
      return;
  }
}

void receive(void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
             const void* data) {
  DriverListener& listener = *static_cast<DriverListener*>(self);
  if (domain == SANITIZER_CB_DOMAIN_RESOURCE) return receive_resource(listener, id, data);
  const auto& call = *static_cast<const Sanitizer_CallbackData*>(data);
  listener.driver_called({id, call.functionName, call.callbackSite == SANITIZER_API_ENTER,
                          call.context, call.functionParams, call.functionReturnValue});
}

}  // namespace

void load_sanitizer(const std::string& path) {
  sanitizer_library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (sanitizer_library == nullptr) throw std::runtime_error(::dlerror());
}

void listen_to_driver(DriverListener& listener) {
  Sanitizer_SubscriberHandle subscriber = nullptr;
  GPROF_CHECKED(sanitizerSubscribe, &subscriber, receive, &listener);
  GPROF_CHECKED(sanitizerEnableDomain, 1, subscriber, SANITIZER_CB_DOMAIN_RESOURCE);
  GPROF_CHECKED(sanitizerEnableDomain, 1, subscriber, SANITIZER_CB_DOMAIN_DRIVER_API);
}

void load_patches(CUcontext context) {
  GPROF_CHECKED(sanitizerAddPatches, kPatchCode, context);
}

void patch_module(CUmodule module) {
  for (const auto& [instruction, patch] : {
           std::pair{SANITIZER_INSTRUCTION_BLOCK_ENTER, "gprof_entry"},
           {SANITIZER_INSTRUCTION_BARRIER, "gprof_barrier"},
           {SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "gprof_local"},
           {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "gprof_global"},
           {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "gprof_copy"},
           {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "gprof_shared"},
           {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "gprof_matrix"},
       }) {
    GPROF_CHECKED(sanitizerPatchInstructions, instruction, module, patch);
  }
  GPROF_CHECKED(sanitizerPatchModule, module);
}

void unpatch_module(CUmodule module) {
  GPROF_CHECKED(sanitizerUnpatchModule, module);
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

}  // namespace gprof::addresses
