// The order of the findings. docs/findings.md describes it.
#pragma once

#include <vector>

#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

bool outranks(const Finding& one, const Finding& other);

// Sorts them, after making a warning of each note that may rise and costs as much as one.
void rank_findings(std::vector<Finding>& findings);

}  // namespace gprof::analyzer
