// What turns all the rules' findings into one ranked list.
#pragma once

#include <vector>

#include "analyzer/metrics/kernel_stats.h"
#include "analyzer/metrics/run_times.h"
#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// Warnings, then notes; within each, most time at stake first. No line has one finding twice.
std::vector<Finding> find_problems(const Trace& trace, const std::vector<KernelStats>& kernels,
                                   const RunTimes& times);

}  // namespace gprof::analyzer
