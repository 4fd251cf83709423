// Which findings were gained, lost and kept.
#pragma once

#include <vector>

#include "analyzer/compare/judge.h"
#include "analyzer/compare/kernel_pairs.h"

namespace gprof::analyzer::compare {

// In the later run's order, then those lost.
std::vector<FindingChange> compare_findings(const Snapshot& before, const Snapshot& after,
                                            const std::vector<KernelPair>& kernels, Judge& judge);

}  // namespace gprof::analyzer::compare
