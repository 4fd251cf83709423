#include "collector/inject/trace/graph_sampler.h"

#include <algorithm>
#include <string>
#include <utility>

namespace gprof::inject {
namespace {

// Timing a node costs about a microsecond. With longer ones, true times are worth that.
constexpr std::uint64_t kLongestMeanNodeNs = 50'000;
constexpr std::uint64_t kMostPatience = 1024;
// Of a graph's time: by so much in all may launches differ from their samples.
constexpr std::uint64_t kLargestPartMisfit = 100;

format::Notice estimates_notice() {
  return {"graph-estimates",
          "After a large graph's first " + std::to_string(GraphSampler::kLaunchesAllTimed) +
              " launches, its nodes were timed in one launch of " +
              std::to_string(GraphSampler::kLaunchesOfARound) +
              ". The others were timed as a whole, so totals of GPU time include estimates. Counts "
              "are exact, and medians measured. --time-all-nodes times every one, and slows it."};
}

}  // namespace

std::uint64_t GraphSampler::Graph::allowance_by(const GraphSample& timed) const {
  return launches * timed.usual_ns() / kLargestPartMisfit;
}

WholeLaunches::Pattern GraphSampler::Graph::pattern() const {
  return {sample, misfits_ns, allowance_by(*sample)};
}

bool GraphSampler::Graph::waits_out_misfits(const GraphSample& timed) {
  const std::uint64_t misfits = *misfits_ns;
  if (misfits <= allowance_by(timed)) return false;
  next_try = kLaunchesOfARound +
             misfits * kLargestPartMisfit / std::max<std::uint64_t>(timed.usual_ns(), 1);
  return true;
}

GraphSampler::GraphSampler(Recorder& recorder, SampleBook& samples, UntracedCalls& untraced,
                           std::function<void()> collect)
    : recorder_(recorder), samples_(samples), untraced_(untraced), collect_(std::move(collect)) {}

void GraphSampler::add(CUgraphExec executable, std::size_t nodes) {
  const std::lock_guard lock(mutex_);
  graphs_[executable].nodes = nodes;
}

void GraphSampler::forget(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  if (auto entry = graphs_.extract(executable)) drop_sample(entry.mapped());
}

void GraphSampler::drop_sample(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  if (const auto found = graphs_.find(executable); found != graphs_.end())
    drop_sample(found->second);
}

void GraphSampler::drop_sample(Graph& graph) {
  graph.sample = nullptr;
  if (graph.awaited != 0) samples_.drop(std::exchange(graph.awaited, 0));
}

GraphSampler::Plan GraphSampler::plan(CUgraphExec executable, CUstream stream,
                                      std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(executable);
  if (found == graphs_.end()) return {};
  Graph& graph = found->second;
  // A sample has its own launch's streams.
  if (graph.stream != stream || graph.thread != thread_id()) drop_sample(graph);
  graph.stream = stream;
  graph.thread = thread_id();
  if (++graph.launches % kLaunchesOfARound == 0) drop_sample(graph);
  if (graph.sample && graph.waits_out_misfits(*graph.sample)) drop_sample(graph);

  if (graph.sample) return {graph.pattern()};
  if (graph.awaited != 0 && stop_timing_nodes(graph)) return {graph.pattern(), true};
  if (graph.launches + 1 >= graph.next_try) samples_.await(graph.awaited = correlation);
  return {};
}

// That takes a host which waits for each launch. One that runs ahead hides most of the cost anyway.
bool GraphSampler::stop_timing_nodes(Graph& graph) {
  const std::uint64_t start = now();
  graph.next_try = graph.launches + graph.patience;
  graph.patience = std::min(2 * graph.patience, kMostPatience);
  collect_();
  auto sample = samples_.take(std::exchange(graph.awaited, 0), graph.nodes);
  if (sample && sample->busy_ns() > kLongestMeanNodeNs * graph.nodes) {
    graph.next_try = graph.launches + kMostPatience;
  } else if (sample && !graph.waits_out_misfits(*sample) && untraced_.try_to_begin(graph.stream)) {
    graph.sample = std::move(sample);
    graph.next_try = graph.launches - graph.launches % kLaunchesOfARound + kLaunchesOfARound + 1;
    graph.patience = 1;
    if (!std::exchange(has_told_, true)) recorder_.store(estimates_notice());
  }
  recorder_.add_overhead(format::OverheadKind::kTracing, start);
  return graph.sample != nullptr;
}

}  // namespace gprof::inject
