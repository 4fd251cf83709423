#pragma once

#include <optional>
#include <vector>

#include "analyzer/metrics/kernel_stats.h"

namespace gprof::analyzer {

// Shares the time of each shape's launches among its measurements. A launch goes to the one nearest
// in duration, of those that speak for it: of its own class if any does. It may go to none.
//
// `samples` may hold nulls, which are left out. `medians` is by shape. The result has positions in
// `samples`, most time first.
std::vector<WeightedSample> weigh_samples(const Trace& trace,
                                          const std::vector<const MeasuredLaunch*>& samples,
                                          const std::vector<std::optional<Time>>& medians);

}  // namespace gprof::analyzer
