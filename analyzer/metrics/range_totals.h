// Host time, GPU work and idle time, by NVTX range.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/metrics/activity.h"

namespace gprof::analyzer {

// Most time first. O(events), in memory for the ranges only.
std::vector<RangeTotal> range_totals(const Trace& trace, const SpanSet& observed,
                                     const std::vector<std::optional<Time>>& shape_medians);

}  // namespace gprof::analyzer
