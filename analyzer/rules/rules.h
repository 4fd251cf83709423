// The rules, and what turns their findings into one ranked list.
#pragma once

#include <vector>

#include "analyzer/metrics/kernel_stats.h"
#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// One measured launch, for a rule to judge.
struct MeasuredKernel {
  const Shape& shape;
  const SourceSample& sample;
  SourceCounts totals;
  const std::vector<Source>& sources;  // the trace's
};

std::vector<Finding> find_uncoalesced_global(const MeasuredKernel& kernel);
std::vector<Finding> find_bank_conflicts(const MeasuredKernel& kernel);
std::vector<Finding> find_divergent_branches(const MeasuredKernel& kernel);

// Warnings, then notes; within each, most time at stake first. No line has one finding twice.
std::vector<Finding> find_problems(const Trace& trace, const std::vector<KernelStats>& kernels);

}  // namespace gprof::analyzer
