#include "analyzer/load/parts/kept_waiting.h"

#include <algorithm>

namespace gprof::analyzer {

void mark_kernels_kept_waiting(Trace& trace) {
  constexpr Time kShortestHold = 1'000'000;
  constexpr Time kLeastPartOfKernel = 10;  // a tenth

  std::vector<Span> spans;
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.is_profilers() && overhead.span.duration() >= kShortestHold) {
      spans.push_back(overhead.span);
    }
  }
  if (spans.empty()) return;
  const SpanSet holds(std::move(spans));
  for (GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel || trace.configs[op.detail].is_classed() ||
        (trace.configs[op.detail].launch.flags & format::LaunchShape::kMayWait) == 0) {
      continue;
    }
    // A kernel that ended during a hold did not need that thread.
    const auto last = std::ranges::upper_bound(holds.spans(), op.span.end, {}, &Span::end);
    const Time outlasted =
        last != holds.spans().end() ? std::min(op.span.end, last->start) : op.span.end;
    if (outlasted > op.span.start &&
        holds.overlap({op.span.start, outlasted}) > op.span.duration() / kLeastPartOfKernel) {
      op.instrumented = true;
    }
  }
}

}  // namespace gprof::analyzer
