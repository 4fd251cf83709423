#pragma once

#include <vector>

#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// Leaves one finding of each kind for a line, and drops those that are only symptoms of another's
// fault at the same line of Python.
void drop_symptoms(std::vector<Finding>& findings);

}  // namespace gprof::analyzer
