// What turns all the rules' findings into one ranked list.
#pragma once

#include <vector>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

// The findings that need the events of some processes.
std::vector<Finding> find_run_problems(const RunFacts& run);

// In the order of rank_findings(). No line has one finding twice.
std::vector<Finding> find_problems(const JobFacts& job, const std::vector<KernelStats>& kernels,
                                   std::vector<Finding> about_the_run);

}  // namespace gprof::analyzer
