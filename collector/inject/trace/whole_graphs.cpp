#include "collector/inject/trace/whole_graphs.h"

#include <algorithm>
#include <chrono>
#include <vector>

namespace gprof::inject {

bool must_be_traced_whole(CUgraph graph, CodeFacts& facts) {
  using cuda::api;
  std::size_t count = 0;
  if (!facts.any_launches_work() || api().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS) {
    return false;
  }
  std::vector<CUgraphNode> nodes(count);
  if (count == 0 || api().cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS)
    return false;
  return std::ranges::any_of(nodes, [&](CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    api().cuGraphNodeGetType(node, &type);
    if (CUgraph child = nullptr; type == CU_GRAPH_NODE_TYPE_GRAPH) {
      return api().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
             must_be_traced_whole(child, facts);
    }
    CUDA_KERNEL_NODE_PARAMS kernel{};
    const char* name = nullptr;
    return type == CU_GRAPH_NODE_TYPE_KERNEL &&
           api().cuGraphKernelNodeGetParams(node, &kernel) == CUDA_SUCCESS &&
           (api().cuFuncGetName(&name, kernel.func) == CUDA_SUCCESS ||
            api().cuKernelGetName(&name, kernel.kern) == CUDA_SUCCESS) &&
           facts.launches_kernels(name);
  });
}

// A call that needs the other setting may be one that waits for this one, so the wait has an end.
void WholeGraphs::enter(std::unique_lock<std::mutex>& lock, bool whole) {
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  call_ended_.wait_until(lock, std::chrono::system_clock::now() + std::chrono::seconds(1),
                         [&] { return is_on_ == whole || calls_under_way_ == 0; });
  ++calls_under_way_;
  if (is_on_ == whole) return;
  const auto& turn = whole ? cuda::api().cuptiActivityEnable : cuda::api().cuptiActivityDisable;
  turn.checked(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  is_on_ = whole;
}

void WholeGraphs::instantiation_begins(bool whole) {
  std::unique_lock lock(mutex_);
  enter(lock, whole);
}

void WholeGraphs::instantiation_ended(CUgraphExec made) {
  const std::lock_guard lock(mutex_);
  whole_.erase(made);  // it may have the address of one that is gone
  if (is_on_ && made != nullptr) whole_.insert(made);
}

void WholeGraphs::call_begins(CUgraphExec graph, std::uint32_t correlation) {
  std::unique_lock lock(mutex_);
  const bool whole = whole_.contains(graph);
  enter(lock, whole);
  if (whole && correlation != 0) recorded_.insert(correlation);
}

void WholeGraphs::call_ended() {
  const std::lock_guard lock(mutex_);
  if (--calls_under_way_ == 0) call_ended_.notify_all();
}

bool WholeGraphs::take_recorded(std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  return recorded_.erase(correlation) > 0;
}

}  // namespace gprof::inject
