// A stretch of a run that the user chose, as if nothing else had been recorded.
#pragma once

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// Keeps the events that begin in it, and the calls behind its GPU work. Ranges and samples are cut
// to fit. Its ends may lie outside the trace. O(events).
void keep_stretch(Trace& trace, Span stretch);

}  // namespace gprof::analyzer
