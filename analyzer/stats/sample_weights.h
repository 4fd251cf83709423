#pragma once

#include <optional>
#include <vector>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

// By position in Trace::ops, the one of `samples` that speaks for each launch, or kNone. The
// arguments are as below.
std::vector<Index> speakers_of_launches(const Trace& trace,
                                        const std::vector<const MeasuredLaunch*>& samples,
                                        const std::vector<std::optional<Time>>& medians);

// Shares the time of each shape's launches among the measurements that speak for them.
//
// `samples` may hold nulls, which are left out. `medians` is by shape. The result has positions in
// `samples`, most time first.
std::vector<WeightedSample> weigh_samples(const Trace& trace,
                                          const std::vector<const LaunchClass*>& launches,
                                          const std::vector<const MeasuredLaunch*>& samples,
                                          const std::vector<std::optional<Time>>& medians);

}  // namespace gprof::analyzer
