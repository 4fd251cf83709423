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

#include "collector/inject/trace/activity_kinds.h"
#include "collector/inject/trace/held_work.h"

namespace gprof::inject {

// Any thread may call. Each `begins` needs its `ended`, on the same thread.
class GraphSampler {
 public:
  static constexpr std::uint64_t kLaunchesAllTimed = 256;
  // It divides the numbers of the later launches that may be captured, which need true times.
  static constexpr std::uint64_t kLaunchesOfARound = 128;

  // `collect` takes in the records of all finished work.
  GraphSampler(Recorder& recorder, ActivityTranslator& translator, ActivityKinds& kinds,
               HeldWork& held_work, std::function<void()> collect);

  // These two say whether graphs should be timed whole in the call. Where they are not, that takes
  // instantiation_was_refused() or forget().
  bool instantiation_begins(const DriverCall& call, const CUpti_CallbackData& data);
  bool launch_begins(const DriverCall& call, const CUpti_CallbackData& data, bool is_recorded);
  static void instantiation_was_refused();
  // `made` is null if it failed.
  void instantiation_ended(CUgraphExec made);
  void launch_ended(const CUpti_CallbackData& data);

  // From now on, all its launches are timed by node.
  void forget(CUgraphExec executable);
  // That may put the timing code back.
  void uploaded(CUgraphExec executable);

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
  };

  bool plan(Graph& graph, std::uint32_t correlation, bool is_recorded);
  bool stop_timing_nodes(Graph& graph);
  void drop_sample(Graph& graph);

  Recorder& recorder_;
  ActivityTranslator& translator_;
  ActivityKinds& kinds_;
  HeldWork& held_work_;
  std::function<void()> collect_;
  std::atomic<bool> has_told_ = false;

  std::mutex mutex_;
  std::map<CUgraphExec, Graph> graphs_;
  // Of the one untraced launch that is under way.
  Submissions::Gate gate_;
  NodeEstimates::Launch untraced_;
};

}  // namespace gprof::inject
