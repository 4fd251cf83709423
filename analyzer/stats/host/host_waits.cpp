#include "analyzer/stats/host/host_waits.h"

#include <algorithm>

#include "analyzer/stats/call_kinds.h"

namespace gprof::analyzer {

std::vector<HostWait> host_waits(const Trace& trace) {
  const std::vector<CallKind> kinds = call_kinds(trace);
  std::vector<HostWait> waits;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const ApiCall& call = trace.calls[index];
    const CallKind kind = kinds[call.name];
    if ((kind == CallKind::kWait || kind == CallKind::kWaitForEvent) && call.span.valid())
      waits.push_back({call.span, index});
  }
  std::vector<bool> seen(trace.transfers.empty() ? 0
                                                 : trace.calls.size());  // one may copy in parts
  for (auto op = trace.ops.rbegin(); op != trace.ops.rend() && !seen.empty(); ++op) {
    if (op->kind != OpKind::kCopy || op->call == kNone || seen[op->call]) continue;
    seen[op->call] = true;
    const ApiCall& call = trace.calls[op->call];
    if (kinds[call.name] == CallKind::kCopy && call.span.valid() &&
        trace.transfers[op->detail].kind != format::CopyKind::kDtoD &&
        op->span.end > call.span.start && op->span.end <= call.span.end) {
      waits.push_back({{call.span.start, op->span.end}, op->call});
    }
  }
  std::ranges::sort(waits, {}, [](const HostWait& wait) { return wait.span.end; });
  return waits;
}

}  // namespace gprof::analyzer
