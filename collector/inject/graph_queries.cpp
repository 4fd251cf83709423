#include "collector/inject/graph_queries.h"

namespace gprof::inject {
namespace {

using cuda::api;

template <class Query>
std::vector<CUgraphNode> list_nodes(const Query& query, CUgraph graph) {
  std::size_t count = 0;
  if (query(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return {};
  std::vector<CUgraphNode> nodes(count);
  if (query(graph, nodes.data(), &count) != CUDA_SUCCESS) return {};
  return nodes;
}

}  // namespace

std::vector<CUgraphNode> nodes_in(CUgraph graph) {
  return list_nodes(api().cuGraphGetNodes, graph);
}

std::vector<CUgraphNode> root_nodes_in(CUgraph graph) {
  return list_nodes(api().cuGraphGetRootNodes, graph);
}

}  // namespace gprof::inject
