// The part of divergent-branch that is about a short `if`, which the compiler leaves no branch for.
#pragma once

#include <vector>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

std::vector<Finding> find_predicated_lines(const MeasuredKernel& kernel);

}  // namespace gprof::analyzer
