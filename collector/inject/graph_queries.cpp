#include "collector/inject/graph_queries.h"

namespace gprof::inject {

using cuda::api;

std::vector<CUgraphNode> nodes_in(CUgraph graph) {
  std::size_t count = 0;
  if (api().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  if (api().cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return {};
  return nodes;
}

}  // namespace gprof::inject
