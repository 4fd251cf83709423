// Finds where code that was captured in a graph is launched kernel by kernel instead.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

class RunFacts;

struct GraphMiss {
  Index stack = kNone;  // its innermost line of the user's calls that code outside the graph
  std::uint64_t launches = 0;
  std::uint64_t nodes = 0;  // of the graph, that come from the same lines
  Time running = 0;
  Time idle = 0;  // between those launches
  std::vector<Index> ops;
};

// It needs the stacks of the graphs' nodes. O(events).
std::vector<GraphMiss> graph_misses(const RunFacts& run);

}  // namespace gprof::analyzer
