// Finds each GPU's longest gaps, and the cause that the host's calls and ranges alone give each.
#pragma once

#include "analyzer/stats/host/idle_slices.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {

inline constexpr Time kShortestExaminedGap = 100'000;

// As for_each_gpu_gap(), but only between a GPU's first work and its last.
template <class Visit>
void for_each_inner_gap(const Trace& trace, Visit visit) {
  std::vector<Time> reached(trace.gpus.size(), kNoTime);
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!is_timed(op)) continue;
    const Index gpu = trace.context_of(op).gpu;
    Time& last = reached[gpu];
    if (last != kNoTime && op.span.start > last) visit(gpu, Span{last, op.span.start}, row);
    last = std::max(last, op.span.end);
  }
}

// All but the slices. O(events), in bounded memory.
std::vector<GpuSlices> examine_gaps(const Trace& trace, const CallCauses& causes,
                                    const SpanSet& observed);

}  // namespace gprof::analyzer
