// Reads a graph's nodes from the driver.
#pragma once

#include <functional>
#include <vector>

#include "collector/inject/capture/class_book.h"

namespace gprof::inject {

struct GraphNode {
  CUgraphNode handle = nullptr;  // for a node of a child graph, that of the node which holds it
  std::uint32_t id = GraphClasses::kUnknownNode;
  bool enabled = true;
  bool can_run_again = true;
  bool may_wait = false;
  bool is_conditional = false;
  LaunchClass* launch_class = nullptr;
  store::Step step;
  store::Region allocation;  // what it allocates, if anything
};

// The graphs that a conditional node may run. The driver tells them only when the node is made.
using BodiesOf = std::function<std::vector<CUgraph>(CUgraphNode)>;

// The context must be current.
class GraphReader {
 public:
  GraphReader(ClassBook& classes, CUcontext context, BodiesOf bodies_of)
      : classes_(classes), context_(context), bodies_of_(std::move(bodies_of)) {}

  // In an order in which they can run, with those of child graphs and bodies in their place. Throws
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
  BodiesOf bodies_of_;
};

}  // namespace gprof::inject
