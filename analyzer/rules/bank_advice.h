// What to do about one line's bank conflicts.
#pragma once

#include "analyzer/rules/rules.h"
#include "analyzer/rules/wasteful_lines.h"

namespace gprof::analyzer {

// Fills in the advice and the padding. The finding must have its pattern, if that was seen. Returns
// the wavefronts that the advice saves, where it can tell.
std::optional<double> advise_on_conflict(const MeasuredKernel& kernel, WastefulLine& line);

}  // namespace gprof::analyzer
