// Reads a graph's nodes from the driver.
#pragma once

#include <vector>

#include "collector/inject/capture/class_book.h"

namespace gprof::inject {

struct GraphNode {
  CUgraphNode handle = nullptr;  // for a node of a child graph, that of the node which holds it
  std::uint32_t id = GraphClasses::kUnknownNode;
  bool enabled = true;
  bool can_run_again = true;
  bool may_wait = false;
  LaunchClass* launch_class = nullptr;
  store::Step step;
  store::Region allocation;  // what it allocates, if anything
};

// The context must be current.
class GraphReader {
 public:
  GraphReader(ClassBook& classes, CUcontext context) : classes_(classes), context_(context) {}

  // In an order in which they can run, with those of child graphs in their place. Throws
  // cuda::Error.
  std::vector<GraphNode> read(CUgraph graph);

  // `attributes` is the node to ask for those, or null.
  GraphNode kernel_node(const CUDA_KERNEL_NODE_PARAMS& parameters, CUgraphNode attributes);
  static GraphNode copy_node(CUDA_MEMCPY3D copy);
  static GraphNode memset_node(const CUDA_MEMSET_NODE_PARAMS& parameters);

 private:
  GraphNode read_node(CUgraphNode handle, CUgraphNodeType type);

  ClassBook& classes_;
  CUcontext context_;
};

}  // namespace gprof::inject
