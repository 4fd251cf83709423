// Applies the rules about code and launches to one kernel.
#pragma once

#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/stats/kernel_stats.h"
#include "analyzer/stats/run_times.h"

namespace gprof::analyzer {

// From all its shapes and measurements, each place once. `kernel_time` is that of all kernels.
std::vector<Finding> findings_of(const Trace& trace, const KernelStats& kernel,
                                 const RunTimes& times, Time kernel_time);

}  // namespace gprof::analyzer
