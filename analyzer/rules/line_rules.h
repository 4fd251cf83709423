// The rules that blame a source line, from per-instruction counts.
#pragma once

#include <vector>

#include "analyzer/metrics/verdict.h"
#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// One measured launch, for a rule to judge.
struct MeasuredKernel {
  const Shape& shape;
  const SourceSample& sample;
  SourceCounts totals;
  const std::vector<Source>& sources;  // the trace's
  const format::LaunchShape& launch;
  Verdict verdict;  // empty if the counters are of other launches
};

std::vector<Finding> find_uncoalesced_global(const MeasuredKernel& kernel);
std::vector<Finding> find_bank_conflicts(const MeasuredKernel& kernel);
std::vector<Finding> find_divergent_branches(const MeasuredKernel& kernel);
std::vector<Finding> find_uneven_lanes(const MeasuredKernel& kernel);
std::vector<Finding> find_local_accesses(const MeasuredKernel& kernel);

}  // namespace gprof::analyzer
