// Which driver calls the collector listens to, and what each means to it.
//
// Only these are recorded. A PyTorch step makes some sixteen calls a kernel, and listening to all
// of them would cost several times more than everything else together.
#pragma once

#include <cstdint>
#include <string_view>

namespace gprof::inject {

enum class CallKind : std::uint8_t {
  kIgnored,
  // These hand the GPU work.
  kLaunch,
  kLaunchEx,
  kLaunchCooperative,
  kGraphLaunch,
  kBlockingCopy,
  kOtherWork,
  kWaitingWork,  // work that ends only when the host or another stream acts
  kAllocate,
  kAllocateManaged,
  kMapMemory,  // at an address that the program gives
  kOtherMemory,
  kCreateContext,
  kEndCapture,
  kInstantiateGraph,
  kChangeGraph,
  kLoadModule,
  // These must not overlap the copying of memory.
  kFree,
  kUnloadModule,
  kEndContext,
  kBeginCapture,
  // Waiting, and the rest.
  kWaitForContext,
  kWaitForStream,
  kWaitForEvent,
  kStreamWaitsForEvent,
  kPoll,
  kLoadLibrary,
  kProfilerStart,
  kProfilerStop,
  // These may change how a launch splits L1 and shared memory.
  kPreferCache,
  kPreferCacheOnDevice,
  kPreferCacheInContext,
  kSetFunctionAttribute,
  kSetKernelAttribute,
  // These tell what a kernel may be waiting for.
  kCreateStream,
  kDestroyStream,
  kOpenEvent,  // of another process
  // These matter only to captures.
  kCreateEvent,
  kRecordEvent,
  kReadEvents,
  kDestroyEvent,
  kCreateTexture,
  kCreateSurface,
  kDestroyTexture,  // or a surface
  kFreeArray,
};

struct DriverCall {
  CallKind kind = CallKind::kIgnored;
  std::string_view name;  // without _v2, _ptsz and the like
  bool per_thread_stream = false;

  [[nodiscard]] bool launches_kernel() const {
    return kind >= CallKind::kLaunch && kind <= CallKind::kLaunchCooperative;
  }
  [[nodiscard]] bool submits_work() const {
    return kind >= CallKind::kLaunch && kind <= CallKind::kWaitingWork;
  }
  [[nodiscard]] bool waits() const {
    return kind == CallKind::kBlockingCopy ||
           (kind >= CallKind::kWaitForContext && kind <= CallKind::kWaitForEvent);
  }
  [[nodiscard]] bool loads_code() const {
    return kind == CallKind::kLoadModule || kind == CallKind::kLoadLibrary ||
           kind == CallKind::kCreateContext;
  }
  [[nodiscard]] bool sets_node_before_instantiation() const {
    return name.ends_with("NodeSetParams") && !name.starts_with("cuGraphExec");
  }
  // Whether it takes away what the capture of an earlier launch may need.
  [[nodiscard]] bool releases() const {
    return (kind >= CallKind::kFree && kind <= CallKind::kEndContext) ||
           kind >= CallKind::kDestroyTexture;
  }
  [[nodiscard]] bool matters_only_to_captures() const { return kind >= CallKind::kCreateEvent; }
  // A loop makes these, and nothing later depends on having seen them.
  [[nodiscard]] bool is_frequent() const {
    return submits_work() || kind == CallKind::kAllocate || kind == CallKind::kFree ||
           (kind >= CallKind::kWaitForContext && kind <= CallKind::kPoll);
  }
  // All but the first kind have an executable graph first, or else a node.
  [[nodiscard]] bool uses_graph() const {
    return kind == CallKind::kInstantiateGraph || kind == CallKind::kGraphLaunch ||
           kind == CallKind::kChangeGraph ||
           (kind == CallKind::kOtherWork && name == "cuGraphUpload");
  }
  // Those that are not can come by the million.
  [[nodiscard]] bool is_recorded() const {
    return kind != CallKind::kPoll && kind < CallKind::kPreferCache;
  }
};

// By name, so that one build serves every release of CUDA.
DriverCall classify_call(std::string_view function);

}  // namespace gprof::inject
