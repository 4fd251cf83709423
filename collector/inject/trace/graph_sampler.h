// Times the nodes of a large graph in only some launches, once it has run often. The others are
// timed as a whole, which costs next to nothing, and their nodes' times are estimated.
//
// CUPTI leaves its timing code in a graph's nodes, where it would slow such launches and write over
// the records of the last timed one. Only a launch with no tracing at all takes it out. So each
// round is: one launch timed by node, one untraced, and the rest timed whole.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "collector/inject/trace/untraced_calls.h"

namespace gprof::inject {

// Any thread may call.
class GraphSampler {
 public:
  static constexpr std::uint64_t kLaunchesAllTimed = 256;
  // It divides the numbers of the later launches that may be captured, which need true times.
  static constexpr std::uint64_t kLaunchesOfARound = 128;

  // With no sample, the launch is timed by node.
  struct Plan {
    WholeLaunches::Pattern pattern;
    bool is_untraced = false;  // that has begun
  };

  // `collect` takes in the records of all finished work.
  GraphSampler(Recorder& recorder, SampleBook& samples, UntracedCalls& untraced,
               std::function<void()> collect);

  // It was instantiated with whole graphs on, and each launch has that many records.
  void add(CUgraphExec executable, std::size_t nodes);
  // From now on, all its launches are timed by node.
  void forget(CUgraphExec executable);
  // Its next launch is timed by node.
  void drop_sample(CUgraphExec executable);

  // For a launch that is recorded.
  Plan plan(CUgraphExec executable, CUstream stream, std::uint32_t correlation);

 private:
  struct Graph {
    std::size_t nodes = 0;
    CUstream stream = nullptr;  // these two are of its launches so far
    std::uint32_t thread = 0;
    std::uint64_t launches = 0;
    std::uint64_t next_try = kLaunchesAllTimed + 1;  // at leaving the nodes untimed
    std::uint64_t patience = 1;                      // until the one after, should it fail
    std::uint32_t awaited = 0;                       // the launch that is to be the next sample
    std::shared_ptr<const GraphSample> sample;       // only while the nodes are untimed
    std::shared_ptr<std::atomic<std::uint64_t>> misfits_ns =
        std::make_shared<std::atomic<std::uint64_t>>();

    [[nodiscard]] std::uint64_t allowance_by(const GraphSample& timed) const;
    [[nodiscard]] WholeLaunches::Pattern pattern() const;
    // If they exceed that allowance, it puts the next try off until they no longer do.
    bool waits_out_misfits(const GraphSample& timed);
  };

  bool stop_timing_nodes(Graph& graph);
  void drop_sample(Graph& graph);

  Recorder& recorder_;
  SampleBook& samples_;
  UntracedCalls& untraced_;
  std::function<void()> collect_;

  std::mutex mutex_;
  std::map<CUgraphExec, Graph> graphs_;
  bool has_told_ = false;
};

}  // namespace gprof::inject
