// What stacks, ranges and pauses add to the finding of loops, where a trace has them.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"
#include "collector/loops/outline.h"

namespace gprof::analyzer {

// For each of Trace::frames, whether an autotuner is timing something there.
std::vector<bool> autotuning_frames(const Trace& trace);

// For the sequence of these `ops`. The result refers to all three arguments.
loops::Hints hints_for(const Trace& trace, const SpanSet& observed, const std::vector<Index>& ops);

}  // namespace gprof::analyzer
