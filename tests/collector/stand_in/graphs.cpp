// The stand-in's driver calls about graphs. Each graph is one chain.
#include <algorithm>
#include <memory>

#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

struct Graph {
  std::vector<Work> nodes;
  std::uint32_t id = 0;
  bool can_be_whole = false;
  bool has_timing_code = false;
};

Graph& graph_of(void* handle) {
  return *static_cast<Graph*>(handle);
}

Work& work_of(CUgraphNode node) {
  return *reinterpret_cast<Work*>(node);
}

bool times_whole_graphs() {
  return machine().kinds.contains(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

bool times_nodes() {
  return !times_whole_graphs() && machine().kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// Trap: only a launch with no tracing takes the timing code out of a graph's nodes.
void prepare(Graph& graph) {
  if (!times_whole_graphs()) graph.has_timing_code = times_nodes();
}

// Trap: timing its nodes crashes such a graph, even if that was on only as it was instantiated.
void check_device_launches(const Graph& graph) {
  const Kernel* parent = find_kernel("launches_kernel");
  if (times_nodes() && std::ranges::count(graph.nodes, parent, &Work::kernel) > 0) std::abort();
}

void launch_whole(const Graph& graph, Stream& stream) {
  // Trap: the first crashes, and the second writes over an earlier launch's times.
  if (!graph.can_be_whole || graph.has_timing_code) std::abort();
  const auto since = std::make_shared<std::uint64_t>();
  Work begin{.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, .duration = 0, .is_in_whole_graph = true};
  begin.effect = [since, &stream] { *since = stream.free_at; };
  submit(std::move(begin), stream);
  for (Work work : graph.nodes) {
    work.graph = graph.id;
    work.is_in_whole_graph = true;
    submit(std::move(work), stream);
  }
  submit(
      {.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, .graph = graph.id, .duration = 0, .since = since},
      stream);
}

}  // namespace

extern "C" {

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return driver_call("cuStreamBeginCapture_v2", nullptr, [&](Lock&) {
    static std::uint32_t graphs = 1 << 20;  // apart from the ids of executable ones
    stream_of(stream).captured_graph = ++graphs;
    ++machine().captures;
    stream_of(stream).capture = new std::vector<Work>;
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const Lock lock(machine().mutex);
  return answer(status, stream_of(stream).capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                             : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) {
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return driver_call("cuStreamEndCapture", nullptr, [&](Lock&) {
    --machine().captures;
    const std::unique_ptr<std::vector<Work>> nodes(stream_of(stream).capture);
    stream_of(stream).capture = nullptr;
    *graph = reinterpret_cast<CUgraph>(new Graph{*nodes});
    return machine().capture_broken ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
  });
}

// Trap: they come in no particular order.
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* handles, std::size_t* count) {
  std::vector<Work>& nodes = graph_of(graph).nodes;
  for (auto node = nodes.rbegin(); handles != nullptr && node != nodes.rend(); ++node) {
    *handles++ = reinterpret_cast<CUgraphNode>(&*node);
  }
  return answer(count, nodes.size());
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* handles, std::size_t* count) {
  std::vector<Work>& nodes = graph_of(graph).nodes;
  if (handles != nullptr) *handles = reinterpret_cast<CUgraphNode>(nodes.data());
  return answer(count, std::min<std::size_t>(nodes.size(), 1));
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData*,
                            std::size_t* count) {
  std::vector<Work>& nodes = graph_of(graph).nodes;
  for (std::size_t edge = 0; from != nullptr && edge + 1 < nodes.size(); ++edge) {
    from[edge] = reinterpret_cast<CUgraphNode>(&nodes[edge]);
    to[edge] = reinterpret_cast<CUgraphNode>(&nodes[edge + 1]);
  }
  return answer(count, nodes.size() - 1);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  if (work_of(node).kernel != nullptr) return answer(type, CU_GRAPH_NODE_TYPE_KERNEL);
  return answer(type, work_of(node).kind == CUPTI_ACTIVITY_KIND_MEMCPY ? CU_GRAPH_NODE_TYPE_MEMCPY
                                                                       : CU_GRAPH_NODE_TYPE_MEMSET);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  static thread_local std::vector<void*> pointers;
  Work& work = work_of(node);
  pointers.clear();
  for (std::uint64_t& argument : work.arguments) pointers.push_back(&argument);
  *parameters = {nullptr, work.grid, 1, 1, work.block, 1, 1, 0, pointers.data()};
  return cuModuleGetFunction(&parameters->func, nullptr, work.kernel->name);
}

// These two know only one attribute.
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUlaunchAttributeID,
                                       const CUlaunchAttributeValue* value) {
  return answer(&work_of(node).is_updatable, value->deviceUpdatableKernelNode.deviceUpdatable);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUlaunchAttributeID id,
                                       CUlaunchAttributeValue* value) {
  if (id != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) return CUDA_ERROR_INVALID_VALUE;
  return answer(&value->deviceUpdatableKernelNode.deviceUpdatable, work_of(node).is_updatable);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return answer(copy, work_of(node).copy);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* memset) {
  return answer(memset, work_of(node).memset);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long flags) {
  const cuGraphInstantiateWithFlags_params parameters{made, graph, flags};
  return driver_call("cuGraphInstantiateWithFlags", &parameters, [&](Lock&) {
    auto* executable = new Graph{graph_of(graph).nodes, ++machine().graphs, times_whole_graphs()};
    check_device_launches(*executable);
    for (const Work& original : executable->nodes) {
      // Trap: a clone is announced as a new node first.
      const Work clone{.graph = executable->id, .node = original.node};
      announce_later({CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, clone});
      announce_later({CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, clone, original});
    }
    return answer(made, reinterpret_cast<CUgraphExec>(executable));
  });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  const cuGraphExecUpdate_v2_params parameters{executable, graph};
  return driver_call("cuGraphExecUpdate_v2", &parameters, [&](Lock&) {
    if (graph_of(executable).nodes.size() != graph_of(graph).nodes.size())
      return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    auto old = graph_of(executable).nodes.begin();
    for (Work work : graph_of(graph).nodes) {
      // Trap: a copy's records keep its first size.
      if (work.kind == CUPTI_ACTIVITY_KIND_MEMCPY) work.bytes = old->bytes;
      *old++ = std::move(work);
    }
    return CUDA_SUCCESS;
  });
}

// These two change only the grid.
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  const cuGraphKernelNodeSetParams_v2_params parameters{node, kernel};
  return driver_call("cuGraphKernelNodeSetParams_v2", &parameters,
                     [&](Lock&) { return answer(&work_of(node).grid, kernel->gridDimX); });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  const cuGraphExecKernelNodeSetParams_v2_params parameters{executable, node, kernel};
  return driver_call("cuGraphExecKernelNodeSetParams_v2", &parameters, [&](Lock&) {
    return answer(&graph_of(executable).nodes.at(work_of(node).node - 1).grid, kernel->gridDimX);
  });
}

CUptiResult cuptiGetGraphExecId(CUgraphExec executable, std::uint32_t* id) {
  *id = graph_of(executable).id;
  return CUPTI_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  const cuGraphUpload_params parameters{executable, stream};
  return driver_call("cuGraphUpload", &parameters, [&](Lock&) {
    prepare(graph_of(executable));
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters{executable, stream};
  return driver_call("cuGraphLaunch", &parameters, [&](Lock&) {
    prepare(graph_of(executable));
    check_device_launches(graph_of(executable));
    if (times_whole_graphs()) {
      launch_whole(graph_of(executable), stream_of(stream));
      return CUDA_SUCCESS;
    }
    for (Work work : graph_of(executable).nodes) {
      work.graph = graph_of(executable).id;
      work.is_in_whole_graph = machine().keeps_graphs_whole;
      submit(std::move(work), stream_of(stream));
    }
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
