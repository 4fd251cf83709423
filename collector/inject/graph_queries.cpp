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

const char* kernel_name_of(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  const char* name = nullptr;
  const bool is_known = api().cuGraphKernelNodeGetParams(node, &kernel) == CUDA_SUCCESS &&
                        (api().cuFuncGetName(&name, kernel.func) == CUDA_SUCCESS ||
                         api().cuKernelGetName(&name, kernel.kern) == CUDA_SUCCESS);
  return is_known ? name : nullptr;
}

}  // namespace gprof::inject
