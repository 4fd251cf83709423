#pragma once

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// Whether a vendor or a framework wrote or generated it, and not the user. That goes by where its
// code came from, and by its name only in a trace that doesn't say.
bool is_library_kernel(const Kernel& kernel);

}  // namespace gprof::analyzer
