#pragma once

#include <vector>

#include "analyzer/compare/accepted.h"
#include "analyzer/compare/comparison.h"
#include "analyzer/compare/renames.h"

namespace gprof::analyzer::compare {

// The snapshots must outlive the result.
Comparison compare_runs(const Snapshot& before, const Snapshot& after, const Limits& limits = {},
                        const std::vector<AcceptedEntry>& accepted = {},
                        const Renames& renames = {});

// Throws CompareError if a run is empty or incomplete, since less work would pass for less time.
void require_whole_runs(const Snapshot& before, const Snapshot& after);

// False on a regression. Throws CompareError if nothing could be compared.
bool passes(const Comparison& comparison);

}  // namespace gprof::analyzer::compare
