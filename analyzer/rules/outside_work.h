// What a program does around its real work: building a model before it, and checking its results.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// For each of Trace::frames, whether it is part of making a PyTorch model or loading its weights.
std::vector<bool> model_building_frames(const Trace& trace);

// For each process, the times from a large copy to the host until the next kernel, where a harness
// would check results: after a loop of launches, if nothing goes back to the GPU; and after a few
// launches, if most others are in loops without such copies.
std::vector<SpanSet> result_checks(const Trace& trace);

}  // namespace gprof::analyzer
