// A trace's GPU work as the finder of loops takes it.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"
#include "collector/loops/sequence.h"

namespace gprof::analyzer {

// The work of one process on one GPU.
struct OpSequence {
  Index gpu = 0;
  Index process = 0;
  std::vector<Index> ops;  // in Trace::ops, in the order of their calls
};

std::vector<OpSequence> op_sequences(const Trace& trace);

// With a launch for each of `ops`.
loops::Sequence launch_sequence(const Trace& trace, const std::vector<Index>& ops);

}  // namespace gprof::analyzer
