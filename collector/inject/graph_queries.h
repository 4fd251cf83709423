// What the driver tells of a graph that has not been instantiated.
#pragma once

#include <vector>

#include "collector/cuda/api.h"

namespace gprof::inject {

// In no particular order. None if it can't be read.
std::vector<CUgraphNode> nodes_in(CUgraph graph);
std::vector<CUgraphNode> root_nodes_in(CUgraph graph);

}  // namespace gprof::inject
