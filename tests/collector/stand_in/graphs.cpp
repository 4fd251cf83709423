// The stand-in's driver calls about graphs. Each graph is one chain.
#include <memory>

#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

struct Graph {
  std::vector<Work> nodes;
  std::uint32_t id = 0;
};

Graph& graph_of(void* handle) {
  return *static_cast<Graph*>(handle);
}

Work& work_of(CUgraphNode node) {
  return *reinterpret_cast<Work*>(node);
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

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return answer(copy, work_of(node).copy);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* memset) {
  return answer(memset, work_of(node).memset);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long flags) {
  const cuGraphInstantiateWithFlags_params parameters{made, graph, flags};
  return driver_call("cuGraphInstantiateWithFlags", &parameters, [&](Lock&) {
    auto* executable = new Graph{graph_of(graph).nodes, ++machine().graphs};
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

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters{executable, stream};
  return driver_call("cuGraphLaunch", &parameters, [&](Lock&) {
    for (Work work : graph_of(executable).nodes) {
      work.graph = graph_of(executable).id;
      submit(std::move(work), stream_of(stream));
    }
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
