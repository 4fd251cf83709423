// Finds an autotuner at work: it times several builds of a kernel in turn, and keeps the fastest.
#pragma once

#include <vector>

#include "collector/loops/sequence.h"

namespace gprof::loops {

// Each holds the trials of one build, with what was launched between them. O(launches).
std::vector<Stretch> find_trials(const Sequence& sequence);

}  // namespace gprof::loops
