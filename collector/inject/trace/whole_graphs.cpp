#include "collector/inject/trace/whole_graphs.h"

#include <algorithm>
#include <chrono>

#include "collector/inject/graph_queries.h"

namespace gprof::inject {
namespace {

constinit thread_local bool is_made_whole = false;  // the graph that this thread instantiates

}  // namespace

bool must_be_traced_whole(CUgraph graph, CodeFacts& facts) {
  using cuda::api;
  if (!facts.any_launches_work()) return false;
  return std::ranges::any_of(nodes_in(graph), [&](CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    api().cuGraphNodeGetType(node, &type);
    if (CUgraph child = nullptr; type == CU_GRAPH_NODE_TYPE_GRAPH) {
      return api().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
             must_be_traced_whole(child, facts);
    }
    const char* name = type == CU_GRAPH_NODE_TYPE_KERNEL ? kernel_name_of(node) : nullptr;
    return name != nullptr && facts.launches_kernels(name);
  });
}

// A call that needs the other setting may be one that waits for this one, so the wait has an end.
bool WholeGraphs::enter(std::unique_lock<std::mutex>& lock, bool must, bool would_rather) {
  have_overlapped_ = have_overlapped_ || calls_under_way_ > 0;
  const bool whole = must || (would_rather && !have_overlapped_);
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  call_ended_.wait_until(lock, std::chrono::system_clock::now() + std::chrono::seconds(1),
                         [&] { return is_on_ == whole || calls_under_way_ == 0; });
  ++calls_under_way_;
  if (is_on_ == whole) return whole;
  const auto& turn = whole ? cuda::api().cuptiActivityEnable : cuda::api().cuptiActivityDisable;
  turn.checked(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  is_on_ = whole;
  return whole;
}

bool WholeGraphs::instantiation_begins(bool must, bool would_rather) {
  std::unique_lock lock(mutex_);
  is_made_whole = must;
  return enter(lock, must, would_rather);
}

void WholeGraphs::instantiation_ended(CUgraphExec made) {
  const std::lock_guard lock(mutex_);
  whole_.erase(made);  // it may have the address of one that is gone
  if (is_made_whole && is_on_ && made != nullptr) whole_.insert(made);
}

bool WholeGraphs::call_begins(CUgraphExec graph, std::uint32_t correlation, bool would_rather) {
  std::unique_lock lock(mutex_);
  const bool must = whole_.contains(graph);
  const bool whole = enter(lock, must, would_rather);
  if (must && correlation != 0) recorded_.insert(correlation);
  return whole;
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
