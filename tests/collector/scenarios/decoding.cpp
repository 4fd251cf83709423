// A large graph of brief nodes, launched over and over, as for each token of a language model.
#include <cudaProfiler.h>

#include <atomic>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

constexpr int kLayers = 40;
constexpr int kTurn = 300;  // the launch at which a variant does something else

void let_device_update_nodes(CUgraph graph) {
  std::size_t count = 0;
  check(cuGraphGetNodes(graph, nullptr, &count));
  std::vector<CUgraphNode> nodes(count);
  check(cuGraphGetNodes(graph, nodes.data(), &count));
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    check(cuGraphNodeGetType(node, &type));
    if (type != CU_GRAPH_NODE_TYPE_KERNEL) continue;
    CUlaunchAttributeValue value{};
    value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    return check(cuGraphKernelNodeSetAttribute(
        node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
  }
}

// Each token has kLayers of add_one, a memset and a copy in its graph, and one `empty` before it.
SCENARIO(decodes) {  // TOKENS [VARIANT]
  const auto is = [&](const char* variant) { return arguments.back() == variant; };
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr scratch = zeros();
  const CUdeviceptr flag = zeros();
  CUstream stream = new_stream();
  CUstream other = new_stream();
  launch("raise_flag", {1, 1, stream}, flag, 0);  // loading it later would wait for the graph
  const auto make = [&] {
    return capture(stream, [&] {
      check(cuMemsetD32Async(scratch, 0, kCount, stream));
      add_one(values, kLayers, stream);
      check(cuMemcpyDtoDAsync(scratch, values, kCount * sizeof(int), stream));
      if (is("collective")) launch("ncclDevKernel_AllReduce", {1, 1, stream});
      if (is("long")) launch("churn", {1, 1, stream}, scratch, 1'000'000);
      if (is("stalls")) launch("wait_for_flag", {1, 1, stream}, scratch, flag, 0);
    });
  };
  CUgraph graph = make();
  if (is("updatable")) let_device_update_nodes(graph);
  CUgraphExec executable = instantiate(graph);

  std::atomic<bool> is_done = false;
  int churns = 0;
  std::thread beside([&, own = zeros()] {
    use_cuda_on_this_thread();
    for (; is("beside") && !is_done; ++churns) {
      launch("churn", {1, 1, other}, own, 1);
      std::this_thread::sleep_for(20us);
    }
  });
  for (int token = 1; token <= std::stoi(arguments.at(0)); ++token) {
    const auto turns = [&](const char* variant) { return token == kTurn && is(variant); };
    CUgraphExecUpdateResultInfo outcome{};
    if (turns("updates")) check(cuGraphExecUpdate(executable, make(), &outcome));
    if (turns("uploads")) check(cuGraphUpload(executable, stream));
    if (turns("moves")) std::swap(stream, other);
    if (turns("stalls")) launch("raise_flag", {1, 1, stream}, flag, 1);
    if (turns("pauses")) check(cuProfilerStop());
    if (is("pauses") && (token == 1 || token == kTurn + 100)) check(cuProfilerStart());
    launch("empty", {1, 1, stream});
    check(cuGraphLaunch(executable, stream));
    if (turns("stalls")) {
      std::this_thread::sleep_for(200ms);
      launch("raise_flag", {1, 1, other}, flag, 0);
    }
    if (!is("hurries")) check(cuStreamSynchronize(stream));
  }
  is_done = true;
  beside.join();
  print_sum(values);
  if (is("beside")) std::fprintf(stderr, "churns %d\n", churns);
}

}  // namespace
}  // namespace gprof::scenarios
