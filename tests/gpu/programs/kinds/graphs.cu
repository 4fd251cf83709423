// Graphs with a host node or a loop, and graphs that change after they were instantiated.
#include "cases.cuh"

__global__ void before_host_node(unsigned* indices) {
  indices[thread_index()] = thread_index() * kStride;
}

// It wipes its indices, so only a replay of the node before it brings them back.
__global__ void after_host_node(Gather gather, unsigned* indices) {
  gather.from(indices[thread_index()]);
  indices[thread_index()] = 0;
}

__global__ void in_changed_node(Gather gather, unsigned stride) {
  gather.from(thread_index() * stride);
}

__global__ void in_updated_graph(Gather gather, unsigned stride) {
  gather.from(thread_index() * stride);
}

__global__ void in_loop(Gather gather) {
  gather.from(thread_index() * kStride);
}

__global__ void decide_on_loop(cudaGraphConditionalHandle condition, unsigned* rounds) {
  cudaGraphSetConditional(condition, ++*rounds % 5 != 0 ? 1 : 0);
}

namespace {

constexpr unsigned kLaunches = 10;

template <class Work>
cudaGraph_t record(const Work& work) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  work(cudaStreamPerThread);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph));
  return executable;
}

void launch_repeatedly(cudaGraphExec_t executable) {
  for (unsigned i = 0; i < kLaunches; ++i) check(cudaGraphLaunch(executable, cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
}

Outcome host_node() {
  const DeviceArray<unsigned> indices(kThreads);
  const GatherArrays arrays;
  unsigned calls = 0;
  const cudaHostFn_t count = [](void* counter) { ++*static_cast<unsigned*>(counter); };
  launch_repeatedly(instantiate(record([&](cudaStream_t stream) {
    before_host_node<<<kBlocks, kBlock, 0, stream>>>(indices.data());
    check(cudaLaunchHostFunc(stream, count, &calls));
    after_host_node<<<kBlocks, kBlock, 0, stream>>>(arrays.gather(), indices.data());
  })));
  return correct_if(arrays.after(kLaunches) == Outcome::kCorrect && calls == kLaunches);
}

Outcome while_node() {
  const DeviceArray<unsigned> rounds(1);
  const GatherArrays arrays;
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  check(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, body, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  in_loop<<<kBlocks, kBlock, 0, cudaStreamPerThread>>>(arrays.gather());
  decide_on_loop<<<1, 1, 0, cudaStreamPerThread>>>(loop.conditional.handle, rounds.data());
  check(cudaStreamEndCapture(cudaStreamPerThread, &body));
  launch_repeatedly(instantiate(graph));
  return arrays.after(5 * kLaunches);
}

// First the whole grid gathers without a stride, and then half of it with one.
Outcome after_both_versions(const GatherArrays& arrays) {
  const auto sum = [](std::size_t i) {
    return static_cast<unsigned>(kLaunches * i * (i < kThreads / 2 ? 1 + kStride : 1));
  };
  return correct_if(arrays.sums() == tabulate(kThreads, sum));
}

Outcome changed_node() {
  const GatherArrays arrays;
  Gather gather = arrays.gather();
  unsigned stride = 1;
  void* arguments[] = {&gather, &stride};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(in_changed_node), kBlocks, kBlock, 0,
                                  arguments};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  cudaGraphExec_t executable = instantiate(graph);
  launch_repeatedly(executable);

  stride = kStride;
  parameters.gridDim = kBlocks / 2;
  check(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
  launch_repeatedly(executable);
  return after_both_versions(arrays);
}

Outcome updated_graph() {
  const GatherArrays arrays;
  const auto version = [&](unsigned blocks, unsigned stride) {
    return record([&](cudaStream_t stream) {
      in_updated_graph<<<blocks, kBlock, 0, stream>>>(arrays.gather(), stride);
    });
  };
  cudaGraphExec_t executable = instantiate(version(kBlocks, 1));
  launch_repeatedly(executable);

  cudaGraph_t next = version(kBlocks / 2, kStride);
  cudaGraphExecUpdateResultInfo result{};
  check(cudaGraphExecUpdate(executable, next, &result));
  check(cudaGraphDestroy(next));
  launch_repeatedly(executable);
  return after_both_versions(arrays);
}

}  // namespace

Cases graph_cases() {
  return {{"host_node", host_node},
          {"while_node", while_node},
          {"changed_node", changed_node},
          {"updated_graph", updated_graph}};
}
