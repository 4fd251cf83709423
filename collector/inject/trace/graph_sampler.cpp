#include "collector/inject/trace/graph_sampler.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "collector/inject/graph_queries.h"

namespace gprof::inject {
namespace {

using cuda::api;

// Timing a node costs about a microsecond. With fewer or longer ones, true times are worth that.
constexpr std::size_t kLeastNodes = 32;
constexpr std::uint64_t kLongestMeanNodeNs = 50'000;
constexpr std::uint64_t kMostPatience = 1024;

constinit thread_local std::size_t nodes_being_instantiated = 0;
constinit thread_local bool is_in_untraced_launch = false;

// A collective's time is mostly waiting, which differs in each launch.
bool is_predictable_kernel(CUgraphNode node, CodeFacts& facts) {
  const char* name = kernel_name_of(node);
  CUlaunchAttributeValue attribute{};
  api().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                      &attribute);
  return name != nullptr && attribute.deviceUpdatableKernelNode.deviceUpdatable == 0 &&
         !facts.launches_work(name) && std::string_view(name).find("nccl") == std::string::npos;
}

// How many records each launch has. 0 unless it always does the same, and waits for nothing else.
std::size_t records_of_a_launch(CUgraph graph, CodeFacts& facts) {
  std::size_t records = 0;
  const std::vector<CUgraphNode> nodes = nodes_in(graph);
  if (nodes.size() < kLeastNodes) return 0;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
    api().cuGraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_EMPTY) continue;
    const bool is_transfer = type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
    if (!is_transfer && (type != CU_GRAPH_NODE_TYPE_KERNEL || !is_predictable_kernel(node, facts)))
      return 0;
    ++records;
  }
  return records;
}

bool may_be_launched_from_device(const DriverCall& call, const CUpti_CallbackData& data) {
  std::uint64_t flags = 0;
  if (call.name == "cuGraphInstantiateWithFlags") {
    flags = parameters_of<cuGraphInstantiateWithFlags_params>(data).flags;
  } else if (call.name == "cuGraphInstantiateWithParams") {
    const auto* given = parameters_of<cuGraphInstantiateWithParams_params>(data).instantiateParams;
    if (given != nullptr) flags = given->flags;
  }
  return (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
}

format::Notice estimates_notice() {
  return {"graph-estimates",
          "After a large graph's first " + std::to_string(GraphSampler::kLaunchesAllTimed) +
              " launches, its nodes were timed in one launch of " +
              std::to_string(GraphSampler::kLaunchesOfARound) +
              ". The others were timed as a whole, so totals of GPU time include estimates. Counts "
              "are exact, and medians measured. --time-all-nodes times every one, and slows it."};
}

}  // namespace

GraphSampler::GraphSampler(Recorder& recorder, ActivityTranslator& translator, ActivityKinds& kinds,
                           HeldWork& held_work, std::function<void()> collect)
    : recorder_(recorder),
      translator_(translator),
      kinds_(kinds),
      held_work_(held_work),
      collect_(std::move(collect)) {}

bool GraphSampler::instantiation_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  // Each of these calls begins like this one.
  CUgraph graph = parameters_of<cuGraphInstantiateWithFlags_params>(data).hGraph;
  nodes_being_instantiated = may_be_launched_from_device(call, data)
                                 ? 0
                                 : records_of_a_launch(graph, translator_.code_facts());
  return nodes_being_instantiated > 0;
}

void GraphSampler::instantiation_was_refused() {
  nodes_being_instantiated = 0;
}

void GraphSampler::instantiation_ended(CUgraphExec made) {
  const std::size_t nodes = std::exchange(nodes_being_instantiated, 0);
  forget(made);  // it may have the address of one that is gone
  const std::lock_guard lock(mutex_);
  if (made != nullptr && nodes > 0) graphs_[made].nodes = nodes;
}

void GraphSampler::forget(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  if (auto entry = graphs_.extract(executable)) drop_sample(entry.mapped());
}

void GraphSampler::uploaded(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  if (const auto found = graphs_.find(executable); found != graphs_.end())
    drop_sample(found->second);
}

void GraphSampler::drop_sample(Graph& graph) {
  graph.sample = nullptr;
  translator_.node_estimates().take_sample(std::exchange(graph.awaited, 0), 0);
}

bool GraphSampler::launch_begins(const DriverCall& call, const CUpti_CallbackData& data,
                                 bool is_recorded) {
  const auto& launch = parameters_of<cuGraphLaunch_params>(data);
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(launch.hGraph);
  if (found == graphs_.end()) return false;
  Graph& graph = found->second;
  CUstream stream = explicit_stream(call, launch.hStream);
  // A sample has its own launch's streams.
  if (graph.stream != stream || graph.thread != thread_id()) drop_sample(graph);
  graph.stream = stream;
  graph.thread = thread_id();
  return plan(graph, data.correlationId, is_recorded);
}

bool GraphSampler::plan(Graph& graph, std::uint32_t correlation, bool is_recorded) {
  if (!is_recorded) {
    drop_sample(graph);
    return false;
  }
  if (++graph.launches % kLaunchesOfARound == 0) drop_sample(graph);
  if (graph.sample) {
    translator_.node_estimates().expect_whole(correlation, graph.sample);
    return true;
  }
  if (graph.awaited != 0 && stop_timing_nodes(graph)) {
    untraced_ = {graph.sample, correlation, now()};
  } else if (graph.launches + 1 >= graph.next_try) {
    translator_.node_estimates().await_sample(graph.awaited = correlation);
  }
  return false;
}

// That takes a host which waits for each launch. One that runs ahead hides most of the cost anyway.
bool GraphSampler::stop_timing_nodes(Graph& graph) {
  const std::uint64_t start = now();
  graph.next_try = graph.launches + graph.patience;
  graph.patience = std::min(2 * graph.patience, kMostPatience);
  collect_();
  auto sample =
      translator_.node_estimates().take_sample(std::exchange(graph.awaited, 0), graph.nodes);
  if (sample && sample->busy_ns() > kLongestMeanNodeNs * graph.nodes) {
    graph.next_try = UINT64_MAX;
  } else if (Submissions::Gate gate =
                 sample ? held_work_.hold_others_if_idle(graph.stream) : Submissions::Gate();
             gate && kinds_.suspend()) {
    // Other threads' work would have no records either, so it waits for the end of this call.
    gate_ = std::move(gate);
    is_in_untraced_launch = true;
    graph.sample = std::move(sample);
    graph.next_try = graph.launches - graph.launches % kLaunchesOfARound + kLaunchesOfARound + 1;
    graph.patience = 1;
  }
  recorder_.add_overhead(format::OverheadKind::kTracing, start);
  return is_in_untraced_launch;
}

void GraphSampler::launch_ended(const CUpti_CallbackData& data) {
  const bool has_run = *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  if (std::exchange(is_in_untraced_launch, false)) {
    const Submissions::Gate gate = std::move(gate_);
    const NodeEstimates::Launch launch = std::move(untraced_);
    kinds_.resume();
    if (has_run)
      translator_.node_estimates().add_untraced(launch.correlation, launch.sample, launch.start);
    if (!has_told_.exchange(true)) recorder_.store(estimates_notice());
  }
  translator_.node_estimates().call_ended(data.correlationId, now());
  if (!has_run) forget(parameters_of<CUgraphExec>(data));
}

}  // namespace gprof::inject
