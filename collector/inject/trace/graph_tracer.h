// Chooses how each launch of a graph is timed: by node, as a whole by CUPTI, or untraced between
// markers of ours.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "collector/inject/session.h"
#include "collector/inject/trace/end_markers.h"
#include "collector/inject/trace/flusher.h"
#include "collector/inject/trace/graph_sampler.h"
#include "collector/inject/trace/graphs/whole_switch.h"

namespace gprof::inject {

// Any thread may call, around each call that uses a graph, whether it is recorded or not.
class GraphTracer {
 public:
  // `collect` takes in the records of all finished work.
  GraphTracer(Session& session, ActivityTranslator& translator, UntracedCalls untraced,
              EndMarkers& markers, Flusher& flusher, std::function<void()> collect);

  void call_begins(const DriverCall& call, const CUpti_CallbackData& data, bool is_recorded);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, std::uint64_t start);

  // The last two are for graphs whose nodes are never timed.
  enum class Way : std::uint8_t { kByNode, kSampled, kWhole, kUntraced };

 private:
  void instantiation_begins(const DriverCall& call, const CUpti_CallbackData& data);
  void instantiation_ended(CUgraphExec made);
  void launch_begins(const DriverCall& call, const CUpti_CallbackData& data, Way way);
  void enter(Way way);
  bool is_followed(const DriverCall& call, const CUpti_CallbackData& data);
  Way choose_way(const DriverCall& call, const CUpti_CallbackData& data);
  Way way_of(CUgraphExec executable);
  bool has_short_record(CUgraphExec executable);

  Session& session_;
  ActivityTranslator& translator_;
  UntracedCalls untraced_;
  EndMarkers& markers_;
  Flusher& flusher_;
  WholeSwitch switch_;
  GraphSampler sampler_;

  std::mutex mutex_;
  std::map<CUgraphExec, Way> ways_;      // but for those by node
  std::set<CUgraphExec> short_records_;  // CUPTI may time only a part of their launches
};

}  // namespace gprof::inject
