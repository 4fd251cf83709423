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

    {"cuMemAllocManaged", kAllocateManaged},
    {"cuMemAlloc*", kAllocate},
    {"cuMemHostAlloc", kAllocate},
    {"cuMemHostRegister", kMapMemory},
    {"cuMemMap", kMapMemory},
    {"cuMemFree*", kFree},
    {"cuMemHostUnregister", kFree},
    {"cuMemUnmap", kFree},
    {"cuIpcCloseMemHandle", kFree},
    {"cuMemCreate", kOtherMemory},
    {"cuMemMap*", kOtherMemory},
    {"cuMemRelease", kOtherMemory},
    {"cuGraphAddMemAllocNode", kOtherMemory},
    {"cuCtxEnablePeerAccess", kOtherMemory},
    {"cuIpcGetMemHandle", kOtherMemory},
    {"cuIpcOpenMemHandle", kOtherMemory},
    {"cuImportExternalMemory", kOtherMemory},
    {"cuMemPoolImportPointer", kOtherMemory},
    {"cuGraphicsMapResources", kOtherMemory},
    {"cuMulticastCreate", kOtherMemory},

    {"cuCtxCreate", kCreateContext},
    {"cuGreenCtxCreate", kCreateContext},
    {"cuDevicePrimaryCtxRetain", kCreateContext},
    {"cuCtxDestroy", kEndContext},
    {"cuDevicePrimaryCtxRelease", kEndContext},
    {"cuDevicePrimaryCtxReset", kEndContext},
    {"cuStreamBeginCapture*", kBeginCapture},
    {"cuStreamBeginRecapture*", kBeginCapture},
    {"cuStreamEndCapture*", kEndCapture},
    {"cuGraphInstantiate*", kInstantiateGraph},
    {"cuGraphExecGet*", kIgnored},
    {"cuGraphExec*", kChangeGraph},
    {"cuGraphNodeSetEnabled", kChangeGraph},
    {"cuGraphAddNode", kChangeGraph},
    {"cuGraphNodeSetParams", kChangeGraph},
    {"cuGraphKernelNodeSetParams", kChangeGraph},
    {"cuGraphMemcpyNodeSetParams", kChangeGraph},
    {"cuGraphMemsetNodeSetParams", kChangeGraph},
    {"cuModuleLoad*", kLoadModule},
    {"cuModuleUnload", kUnloadModule},
    {"cuLibraryUnload", kUnloadModule},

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

    {"cuStreamCreate*", kCreateStream},
    {"cuStreamDestroy", kDestroyStream},
    {"cuIpcOpenEventHandle", kOpenEvent},

    {"cuEventCreate", kCreateEvent},
    {"cuEventRecord*", kRecordEvent},
    {"cuEventElapsedTime", kReadEvents},
    {"cuEventDestroy", kDestroyEvent},
    {"cuTexObjectCreate", kCreateTexture},
    {"cuSurfObjectCreate", kCreateSurface},
    {"cuTexObjectDestroy", kDestroyTexture},
    {"cuSurfObjectDestroy", kDestroyTexture},
    {"cuArrayDestroy", kFreeArray},
    {"cuMipmappedArrayDestroy", kFreeArray},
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
