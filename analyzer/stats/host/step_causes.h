// Why the slowest steps were slow.
#pragma once

#include <vector>

#include "analyzer/stats/host/idle_slices.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

// For Steps::slow. Each is set against an ordinary step near it.
std::vector<SlowStep> slowest_steps(const Trace& trace, const IdleSlices& slices,
                                    const std::vector<Loop>& loops);

}  // namespace gprof::analyzer
