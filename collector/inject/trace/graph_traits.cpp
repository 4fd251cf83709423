#include "collector/inject/trace/graph_traits.h"

#include <algorithm>
#include <vector>

#include "collector/inject/graph_queries.h"
#include "collector/inject/kernel_launch.h"

namespace gprof::inject {
namespace {

using cuda::api;

// Timing a node costs about a microsecond. With fewer, true times are worth that.
constexpr std::size_t kLeastNodes = 32;

// One that can't be read counts as a host node, of which nothing is assumed.
CUgraphNodeType type_of(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
  api().cuGraphNodeGetType(node, &type);
  return type;
}

// Mangled. Null if it can't be read.
const char* kernel_name_of(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  const char* name = nullptr;
  const bool is_known = api().cuGraphKernelNodeGetParams(node, &kernel) == CUDA_SUCCESS &&
                        (api().cuFuncGetName(&name, kernel.func) == CUDA_SUCCESS ||
                         api().cuKernelGetName(&name, kernel.kern) == CUDA_SUCCESS);
  return is_known ? name : nullptr;
}

// A collective's time is mostly waiting, which differs in each launch.
bool is_predictable_kernel(CUgraphNode node, CodeFacts& facts) {
  const char* name = kernel_name_of(node);
  CUlaunchAttributeValue attribute{};
  api().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                      &attribute);
  return name != nullptr && attribute.deviceUpdatableKernelNode.deviceUpdatable == 0 &&
         !facts.launches_work(name) && std::string_view(name).find("nccl") == std::string::npos;
}

}  // namespace

bool has_kernel_that_launches_kernels(CUgraph graph, CodeFacts& facts) {
  if (!facts.any_launches_work()) return false;
  return std::ranges::any_of(nodes_in(graph), [&](CUgraphNode node) {
    const CUgraphNodeType type = type_of(node);
    if (CUgraph child = nullptr; type == CU_GRAPH_NODE_TYPE_GRAPH) {
      return api().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
             has_kernel_that_launches_kernels(child, facts);
    }
    const char* name = type == CU_GRAPH_NODE_TYPE_KERNEL ? kernel_name_of(node) : nullptr;
    return name != nullptr && facts.launches_kernels(name);
  });
}

bool begins_with_kernels_or_memsets(CUgraph graph) {
  return std::ranges::all_of(root_nodes_in(graph), [](CUgraphNode node) {
    const CUgraphNodeType type = type_of(node);
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMSET;
  });
}

std::size_t nodes_to_sample(CUgraph graph, CodeFacts& facts) {
  std::size_t records = 0;
  const std::vector<CUgraphNode> nodes = nodes_in(graph);
  if (nodes.size() < kLeastNodes) return 0;
  for (CUgraphNode node : nodes) {
    const CUgraphNodeType type = type_of(node);
    if (type == CU_GRAPH_NODE_TYPE_EMPTY) continue;
    const bool is_transfer = type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
    if (!is_transfer && (type != CU_GRAPH_NODE_TYPE_KERNEL || !is_predictable_kernel(node, facts)))
      return 0;
    ++records;
  }
  return records;
}

bool may_be_launched_from_device(const DriverCall& instantiation, const CUpti_CallbackData& data) {
  std::uint64_t flags = 0;
  if (instantiation.name == "cuGraphInstantiateWithFlags") {
    flags = parameters_of<cuGraphInstantiateWithFlags_params>(data).flags;
  } else if (instantiation.name == "cuGraphInstantiateWithParams") {
    const auto* given = parameters_of<cuGraphInstantiateWithParams_params>(data).instantiateParams;
    if (given != nullptr) flags = given->flags;
  }
  return (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
}

}  // namespace gprof::inject
