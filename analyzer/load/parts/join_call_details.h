// Gives a part's calls their collectives. That comes after link_calls(), and before the part's
// events move into the trace.
#pragma once

#include "analyzer/load/parts/part.h"

namespace gprof::analyzer {

void join_collectives(Part& part, Trace& trace);

}  // namespace gprof::analyzer
