#include "analyzer/stats/host/call_causes.h"

#include <algorithm>
#include <string>

namespace gprof::analyzer {

CallCauses::CallCauses(const Trace& trace) : kinds_(call_kinds(trace)) {
  const auto launches_graph = [](const std::string& name) {
    return name.starts_with("cuGraphLaunch") || name.starts_with("cudaGraphLaunch");
  };
  if (std::ranges::none_of(trace.texts, launches_graph)) return;
  nodes_.resize(trace.calls.size());
  for (const GpuOp& op : trace.ops) {
    if (op.kind == OpKind::kKernel && op.call != kNone && nodes_[op.call] < kManyNodes)
      ++nodes_[op.call];
  }
}

std::optional<IdleCause> CallCauses::of(const Trace& trace, Index call) const {
  switch (kind_of(trace.calls[call])) {
    case CallKind::kLaunch:
      return is_slowed_by_tracing(call) ? IdleCause::kGraphTracing : IdleCause::kLaunchCall;
    case CallKind::kCopy:
    case CallKind::kMemset:
      return IdleCause::kCopyCall;
    case CallKind::kAllocate:
    case CallKind::kAllocateManaged:
    case CallKind::kFree:
      return IdleCause::kAllocation;
    case CallKind::kWait:
    case CallKind::kWaitForEvent:
      return IdleCause::kWaitCall;
    case CallKind::kCreateContext:
    case CallKind::kDestroyContext:
      return IdleCause::kContext;
    case CallKind::kLoadCode:
      return IdleCause::kLoading;
    case CallKind::kBuildGraph:
      return IdleCause::kGraphBuilding;
    case CallKind::kQueueHostFunction:
    case CallKind::kOther:
      break;
  }
  return std::nullopt;
}

}  // namespace gprof::analyzer
