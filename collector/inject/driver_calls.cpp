#include "collector/inject/driver_calls.h"

#include <utility>

namespace gprof::inject {
namespace {

using enum CallKind;

// The first match wins. A final * matches any ending.
constexpr std::pair<std::string_view, CallKind> kCalls[] = {
    {"cuLaunchKernel", kLaunch},
    {"cuLaunchKernelEx", kLaunchEx},
    {"cuLaunchCooperativeKernel", kLaunchCooperative},
    {"cuLaunch*", kWaitingWork},  // host functions, and kernels launched the CUDA 3 way
    {"cuGraphLaunch", kGraphLaunch},
    {"cuGraphUpload", kOtherWork},
    {"cuMemcpy*", kBlockingCopy},
    {"cuMemset*", kOtherWork},
    {"cuMemPrefetch*", kOtherWork},
    {"cuStreamWriteValue*", kOtherWork},
    {"cuStreamWaitValue*", kWaitingWork},
    {"cuStreamBatchMemOp", kWaitingWork},
    {"cuStreamAddCallback", kWaitingWork},
    {"cuWaitExternalSemaphoresAsync", kWaitingWork},

    {"cuMemAlloc", kAllocateDevice},
    {"cuMemAllocPitch", kAllocatePitched},
    {"cuMemAllocManaged", kAllocateManaged},
    {"cuMemAllocHost", kAllocatePinned},
    {"cuMemHostAlloc", kAllocatePinned},
    {"cuMemHostRegister", kRegisterPinned},
    {"cuMemFree", kFree},
    {"cuMemFreeHost", kFree},
    {"cuMemHostUnregister", kFree},
    {"cuMemAlloc*", kMapMemory},  // from a pool
    {"cuMemCreate", kMapMemory},
    {"cuMemMap*", kMapMemory},
    {"cuGraphAddMemAllocNode", kMapMemory},
    {"cuCtxEnablePeerAccess", kShareMemory},
    {"cuIpcGetMemHandle", kShareMemory},
    {"cuIpcOpenMemHandle", kShareMemory},
    {"cuImportExternalMemory", kShareMemory},
    {"cuMemPoolImportPointer", kShareMemory},
    {"cuGraphicsMapResources", kShareMemory},
    {"cuMulticastCreate", kShareMemory},
    {"cuGreenCtxCreate", kShareMemory},
    {"cuSurfObjectCreate", kUseSurface},
    {"cuMemFreeAsync", kOtherMemory},
    {"cuMemUnmap", kOtherMemory},
    {"cuMemRelease", kOtherMemory},

    {"cuCtxSetCurrent", kBindContext},
    {"cuCtxPushCurrent", kBindContext},
    {"cuCtxCreate", kResetContext},
    {"cuCtxDestroy", kResetContext},
    {"cuDevicePrimaryCtxRetain", kResetContext},
    {"cuDevicePrimaryCtxRelease", kResetContext},
    {"cuDevicePrimaryCtxReset", kResetContext},
    {"cuStreamBeginCapture*", kBeginCapture},
    {"cuStreamEndCapture*", kEndCapture},
    {"cuGraphInstantiate*", kInstantiateGraph},
    {"cuGraphExecGet*", kIgnored},
    {"cuGraphExec*", kChangeGraph},
    {"cuGraphNodeSetEnabled", kChangeGraph},
    {"cuModuleLoad*", kLoadModule},
    {"cuModuleUnload", kLoadModule},
    {"cuLibraryUnload", kLoadModule},

    {"cuCtxSynchronize", kWaitForContext},
    {"cuStreamSynchronize", kWaitForStream},
    {"cuEventSynchronize", kWaitForEvent},
    {"cuStreamWaitEvent", kStreamWaitsForEvent},
    {"cuStreamQuery", kPoll},
    {"cuEventQuery", kPoll},
    {"cuLibraryLoad*", kLoadLibrary},
    {"cuProfilerStart", kProfilerStart},
    {"cuProfilerStop", kProfilerStop},

    {"cuFuncSetCacheConfig", kPreferCache},
    {"cuKernelSetCacheConfig", kPreferCacheOnDevice},
    {"cuCtxSetCacheConfig", kPreferCacheInContext},
    {"cuFuncSetAttribute", kSetFunctionAttribute},
    {"cuKernelSetAttribute", kSetKernelAttribute},
};

bool matches(std::string_view pattern, std::string_view name) {
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                : name == pattern;
}

}  // namespace

DriverCall classify_call(std::string_view function) {
  DriverCall call{.name = function.substr(0, function.find('_')),
                  .per_thread_stream = function.ends_with("_ptsz") || function.ends_with("_ptds")};
  for (const auto& [pattern, kind] : kCalls) {
    if (matches(pattern, call.name)) {
      call.kind = kind == kBlockingCopy && call.name.ends_with("Async") ? kOtherWork : kind;
      break;
    }
  }
  return call;
}

}  // namespace gprof::inject
