// A large graph of brief nodes, launched over and over, as for each token of a language model.
#include <cudaProfiler.h>

#include <csignal>
#include <fstream>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

constexpr int kLayers = 40;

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

// Another thread, which launches all the while, and at last says how often.
class Churner {
 public:
  explicit Churner(bool is_wanted) {
    if (!is_wanted) return;
    thread_ = std::jthread([own = zeros(), stream = new_stream()](const std::stop_token& stop) {
      use_cuda_on_this_thread();
      int churns = 0;
      for (; !stop.stop_requested(); ++churns) {
        launch("churn", {1, 1, stream}, own, 1);
        std::this_thread::sleep_for(20us);
      }
      std::fprintf(stderr, "churns %d\n", churns);
    });
  }

 private:
  std::jthread thread_;
};

// Each token has kLayers of add_one, a memset and a copy in its graph, and one `empty` before it.
SCENARIO(decodes) {  // TOKENS [VARIANT TURN], the launch at which that does something else
  const auto is = [&](const char* variant) { return has(arguments, variant); };
  const int turn = std::stoi(arguments.back());
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr scratch = zeros();
  const CUdeviceptr flag = zeros();
  CUstream stream = new_stream();
  CUstream other = new_stream();
  launch("raise_flag", {1, 1, stream}, flag, 0);  // loading it later would wait for the graph
  if (is("hangs")) launch("wait_for_flag", {1, 1, stream}, scratch, flag, 0);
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

  const Churner beside(is("beside"));
  for (int token = 1; token <= std::stoi(arguments.at(0)); ++token) {
    const auto turns = [&](const char* variant) { return token == turn && is(variant); };
    CUgraphExecUpdateResultInfo outcome{};
    if (turns("updates")) check(cuGraphExecUpdate(executable, make(), &outcome));
    if (turns("uploads")) check(cuGraphUpload(executable, stream));
    if (turns("moves")) std::swap(stream, other);
    if (turns("stalls")) launch("raise_flag", {1, 1, stream}, flag, 1);
    if (turns("hangs")) launch("wait_for_flag", {1, 1, other}, scratch, flag, 1);
    if (turns("pauses")) check(cuProfilerStop());
    if (is("pauses") && (token == 1 || token == turn + 100)) check(cuProfilerStart());
    launch("empty", {1, 1, stream});
    check(cuGraphLaunch(executable, stream));
    if (turns("stalls")) {
      std::this_thread::sleep_for(200ms);
      launch("raise_flag", {1, 1, other}, flag, 0);
    }
    if (!is("hurries")) check(cuStreamSynchronize(stream));
  }
  if (is("hangs") || is("dies")) {
    std::this_thread::sleep_for(kAgeOfSavedWork);
    std::raise(SIGKILL);
  }
  print_sum(values);
}

// A graph whose kernel launches kernels, between launches of a plain one. Only the stand-in can
// load its code. With no ENDING, another thread launches too. With one, it is killed:
//
//   hangs        in a later kernel
//   queues       the same, with one more launch of the graph behind that
//   graph_hangs  in one more graph of that kind, launched after a wait unless it `hurries`
//   races        when all has ended, after a launch that started during a flush
SCENARIO(launches_from_a_graph) {  // ROUNDS [ENDING] [hurries]
  start_cuda();
  std::ifstream file(beside_program("unusual_optimised.cubin"));
  static const std::string image{std::istreambuf_iterator<char>(file), {}};
  CUmodule module = nullptr;
  CUfunction parent = nullptr;
  check(cuModuleLoadData(&module, image.data()));
  check(cuModuleGetFunction(&parent, module, "launches_kernel"));
  CUdeviceptr values = zeros();
  CUstream stream = new_stream();
  CUgraphExec plain = instantiate(capture(stream, [&] { add_one(values, 2, stream); }));
  const CUdeviceptr flag = zeros();
  const auto launch_parent = [&] {
    void* parameter = &values;
    check(cuLaunchKernel(parent, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr));
  };
  const auto hang = [&] { launch("wait_for_flag", {1, 1, stream}, values, flag, 1); };
  CUgraphExec launching = instantiate(capture(stream, launch_parent));
  CUgraphExec hanging = instantiate(capture(stream, [&] {
    launch_parent();
    hang();
  }));
  const std::string ending = arguments.size() > 1 ? arguments[1] : "";
  const Churner beside(ending.empty());
  for (int round = 0; round < std::stoi(arguments.at(0)); ++round) {
    check(cuGraphLaunch(launching, stream));
    check(cuGraphLaunch(plain, stream));
    if (ending.empty()) check(cuStreamSynchronize(stream));
  }
  if (ending.empty()) return print_sum(values);
  if (ending == "graph_hangs") {
    if (!has(arguments, "hurries")) check(cuStreamSynchronize(stream));
    check(cuGraphLaunch(hanging, stream));
  } else if (ending == "races") {
    CUfunction waiting = nullptr;
    check(cuModuleGetFunction(&waiting, module, "wait_for_flush"));
    check(cuLaunchKernel(waiting, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
    check(cuGraphLaunch(launching, stream));
    add_one(values, 2, stream);
    check(cuStreamSynchronize(stream));
  } else {
    hang();
    if (ending == "queues") check(cuGraphLaunch(launching, stream));
  }
  std::this_thread::sleep_for(kAgeOfSavedWork + 100ms);
  std::raise(SIGKILL);
}

}  // namespace
}  // namespace gprof::scenarios
