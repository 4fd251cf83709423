#include "collector/inject/capture/graph_reader.h"

#include <map>

#include "collector/inject/capture/reach.h"
#include "collector/inject/graph_queries.h"

namespace gprof::inject {
namespace {

using cuda::api;

std::vector<CUgraphNode> in_running_order(CUgraph graph) {
  std::vector<CUgraphNode> nodes = nodes_in(graph);
  std::size_t count = 0;
  api().cuGraphGetEdges_v2.checked(graph, nullptr, nullptr, nullptr, &count);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0) {
    api().cuGraphGetEdges_v2.checked(graph, from.data(), to.data(), kinds.data(), &count);
  }

  std::map<CUgraphNode, int> waits_for;
  std::multimap<CUgraphNode, CUgraphNode> followers;
  for (std::size_t edge = 0; edge < count; ++edge) {
    ++waits_for[to[edge]];
    followers.emplace(from[edge], to[edge]);
  }
  std::erase_if(nodes, [&](CUgraphNode node) { return waits_for.contains(node); });
  for (std::size_t done = 0; done < nodes.size(); ++done) {
    for (auto [edge, end] = followers.equal_range(nodes[done]); edge != end; ++edge) {
      if (--waits_for[edge->second] == 0) nodes.push_back(edge->second);
    }
  }
  return nodes;
}

// Makes one end of a copy an address of CUDA's. False for an array, or ordinary host memory.
bool unify(CUmemorytype& type, const void* host, CUdeviceptr& device) {
  if (type == CU_MEMORYTYPE_ARRAY) return false;
  if (type == CU_MEMORYTYPE_HOST) device = reinterpret_cast<CUdeviceptr>(host);
  // Memory that the graph itself allocates does not exist yet.
  const bool is_known = type == CU_MEMORYTYPE_DEVICE || allocation_at(device).bytes != 0;
  type = CU_MEMORYTYPE_UNIFIED;
  return is_known;
}

}  // namespace

std::vector<GraphNode> GraphReader::read(CUgraph graph) {
  std::vector<GraphNode> nodes;
  for (CUgraphNode handle : in_running_order(graph)) {
    CUgraphNodeType type{};
    api().cuGraphNodeGetType.checked(handle, &type);
    if (type != CU_GRAPH_NODE_TYPE_GRAPH) {
      nodes.push_back(read_node(handle, type));
      nodes.back().handle = handle;
      std::uint64_t id = 0;
      if (api().cuptiGetGraphNodeId(handle, &id) == CUPTI_SUCCESS) {
        nodes.back().id = static_cast<std::uint32_t>(id);
      }
    }
    std::vector<CUgraph> children;
    if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) children = bodies_of_(handle);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      api().cuGraphChildGraphNodeGetGraph.checked(handle, &children.emplace_back());
    }
    for (CUgraph child : children) {
      for (GraphNode& inner : read(child)) {
        inner.handle = handle;
        inner.id = GraphClasses::kUnknownNode;
        nodes.push_back(std::move(inner));
      }
    }
  }
  return nodes;
}

GraphNode GraphReader::read_node(CUgraphNode handle, CUgraphNodeType type) {
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    CUDA_KERNEL_NODE_PARAMS parameters{};
    api().cuGraphKernelNodeGetParams.checked(handle, &parameters);
    return kernel_node(parameters, handle);
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D copy{};
    const bool is_known = api().cuGraphMemcpyNodeGetParams(handle, &copy) == CUDA_SUCCESS;
    return is_known ? copy_node(copy) : GraphNode{.can_run_again = false};
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    CUDA_MEMSET_NODE_PARAMS parameters{};
    api().cuGraphMemsetNodeGetParams.checked(handle, &parameters);
    return memset_node(parameters);
  }
  if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    CUDA_MEM_ALLOC_NODE_PARAMS made{};
    api().cuGraphMemAllocNodeGetParams.checked(handle, &made);
    return {.allocation = {.address = made.dptr, .contents = {made.bytesize, {}, true}}};
  }
  const bool does_nothing = type == CU_GRAPH_NODE_TYPE_EMPTY ||
                            type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ||
                            type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  return {.can_run_again = does_nothing,
          .may_wait = !does_nothing,
          .is_conditional = type == CU_GRAPH_NODE_TYPE_CONDITIONAL};
}

GraphNode GraphReader::kernel_node(const CUDA_KERNEL_NODE_PARAMS& parameters,
                                   CUgraphNode attributes) {
  const KernelLaunch launch(context_, parameters, attributes);
  ArgumentWords arguments;
  GraphNode node{.launch_class = classes_.find(launch, arguments)};
  const KernelEntry* kernel = node.launch_class != nullptr ? node.launch_class->kernel : nullptr;
  node.may_wait = kernel == nullptr || kernel->may_wait_for_others;
  node.can_run_again =
      kernel != nullptr && kernel->module && kernel->module->cubin && !is_collective(kernel->name);
  if (node.can_run_again) node.step.launch = describe_launch(*node.launch_class, launch, arguments);
  return node;
}

GraphNode GraphReader::copy_node(CUDA_MEMCPY3D copy) {
  const bool goes_to_array = copy.dstMemoryType == CU_MEMORYTYPE_ARRAY;
  // No kernel reads what goes to ordinary host memory.
  if (!unify(copy.dstMemoryType, copy.dstHost, copy.dstDevice)) {
    return {.can_run_again = !goes_to_array};
  }
  if (!unify(copy.srcMemoryType, copy.srcHost, copy.srcDevice)) return {.can_run_again = false};
  copy.srcHost = copy.dstHost = nullptr;
  return {.step = {.copy = store::bytes_of(copy)}};
}

GraphNode GraphReader::memset_node(const CUDA_MEMSET_NODE_PARAMS& parameters) {
  return {.step = {.memset = store::bytes_of(parameters)}};
}

}  // namespace gprof::inject
