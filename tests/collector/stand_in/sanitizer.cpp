// The stand-in's Sanitizer API. A patched kernel is one load, at offset 0.
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <algorithm>
#include <cstdio>

#include "collector/addresses/tally.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;
using gprof::addresses::Hook;
using gprof::addresses::Tally;

namespace {

constexpr std::uint64_t kCodeStart = 0x7000'0000;
constexpr std::uint64_t kArrayStart = 0x7f00'0000'0000;

Sanitizer_CallbackFunc tool = nullptr;
void* tool_data = nullptr;
bool has_patches = false;
auto& tallies = *new std::map<const Kernel*, Tally*>;

void count_in_tally(const Work& work) {
  Tally* tally = tallies[work.kernel];
  if (tally == nullptr) return;
  const std::uint64_t warps = work.warps();
  const bool strided = std::string_view(work.kernel->name) == "read_strided";
  const std::uint32_t stride = strided ? work.arguments[2] : 1;
  const std::uint16_t sectors = 4 * std::min(8U, stride);
  const auto add = [&](int site, Hook hook, Tally::Count actual, Tally::Count ideal) {
    tally->sums.keys[site] = kCodeStart | Tally::Count(hook) << Tally::kHookShift;
    Tally::Counts& counts = tally->sums.counts[site][0];
    counts = {counts.requests + warps, counts.lanes + 32 * warps, counts.actual + actual * warps,
              counts.ideal + ideal * warps};
  };
  add(0, Hook::kEntry, 0, 0);
  add(1, Hook::kGlobalLoad, sectors, 4);
  Tally::Example& example = tally->examples[tally->sums.examples_taken++];
  example = {.site = 1, .active = ~0U, .bytes = 4, .actual = sectors, .ideal = 4};
  for (int lane = 0; lane < 32; ++lane) example.addresses[lane] = kArrayStart + 4 * stride * lane;
}

void relay(void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    const Sanitizer_CallbackData site{
        call.callbackSite == CUPTI_API_ENTER ? SANITIZER_API_ENTER : SANITIZER_API_EXIT,
        call.functionName,
        call.functionParams,
        call.functionReturnValue,
        nullptr,
        call.context};
    return tool(tool_data, SANITIZER_CB_DOMAIN_DRIVER_API, id, &site);
  }
  const Sanitizer_ResourceContextData context{the_context()};
  const Sanitizer_ResourceModuleData module{the_context(), the_module(), machine().cubin.size(),
                                            machine().cubin.data()};
  const auto tell = [](Sanitizer_CallbackId event, const void* about) {
    tool(tool_data, SANITIZER_CB_DOMAIN_RESOURCE, event, about);
  };
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) tell(SANITIZER_CBID_RESOURCE_MODULE_LOADED, &module);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    has_patches = false;
    tell(SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED, &context);
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    tell(SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &context);
  }
}

SanitizerResult set_patched(bool patched) {
  const Lock lock(machine().mutex);
  advance();
  // Code must not change under a running kernel. A copy or a memset runs none of it.
  for (const Stream& stream : machine().streams) {
    if (std::ranges::any_of(stream.queue, [](const Work& work) { return work.kernel; })) {
      std::fputs("stand-in: a module was changed under a running kernel\n", stderr);
      std::abort();
    }
  }
  machine().on_patched_launch = patched ? count_in_tally : nullptr;
  return SANITIZER_SUCCESS;
}

}  // namespace

extern "C" {

// Trap: a process has room for one tool, be it of CUPTI or of this API.
SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle* /*handle*/,
                                   Sanitizer_CallbackFunc callback, void* data) {
  CUpti_SubscriberHandle handle = nullptr;
  if (cuptiSubscribe(&handle, relay, nullptr) != CUPTI_SUCCESS) {
    return SANITIZER_ERROR_MAX_LIMIT_REACHED;
  }
  tool = callback;
  tool_data = data;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableDomain(std::uint32_t /*enable*/, Sanitizer_SubscriberHandle,
                                      Sanitizer_CallbackDomain /*domain*/) {
  enable_all_callbacks();
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetResultString(SanitizerResult /*result*/, const char** text) {
  *text = "the stand-in's refusal";
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void* /*image*/, CUcontext /*context*/) {
  has_patches = !has_fault("no-patches");
  return has_patches ? SANITIZER_SUCCESS : SANITIZER_ERROR_NOT_SUPPORTED;
}

SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId, CUmodule, const char*) {
  return has_patches ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerPatchModule(CUmodule /*module*/) {
  return set_patched(true);
}

SanitizerResult sanitizerUnpatchModule(CUmodule /*module*/) {
  return set_patched(false);
}

SanitizerResult sanitizerSetCallbackData(CUfunction kernel, const void* data) {
  const Lock lock(machine().mutex);
  tallies[reinterpret_cast<const Kernel*>(kernel)] = static_cast<Tally*>(const_cast<void*>(data));
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetFunctionPcAndSize(CUmodule, const char*, std::uint64_t* start,
                                              std::uint64_t* bytes) {
  *start = kCodeStart;
  *bytes = 256;
  return SANITIZER_SUCCESS;
}

}  // extern "C"
