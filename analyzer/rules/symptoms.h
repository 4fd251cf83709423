#pragma once

#include <vector>

#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// Leaves one finding of each kind for a line, and drops those that are only symptoms of another's
// fault at the same line of Python.
void drop_symptoms(std::vector<Finding>& findings);

// Of the notes about a library's kernels, leaves out those whose line has a finding that says why,
// and those about a launch that no other size of input would mend.
void drop_futile_library_notes(const Trace& trace, std::vector<Finding>& findings);

}  // namespace gprof::analyzer
