// What to do about a kernel's stalls, given what else is known of it.
#pragma once

#include <string>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

// About one reason among the shape's stalls, which it must have. Empty if there is nothing to do.
std::string advise_on_stall(const Trace& trace, const ShapeStats& shape, Index reason);

}  // namespace gprof::analyzer
