// What CUPTI's records need where recording stops and the program goes on.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "collector/cuda/api.h"
#include "collector/format/records.h"

namespace gprof::inject {

// Any thread may call.
class RecordingPauses {
 public:
  // Around each switching of CUPTI's kinds of record.
  void switch_begins(bool recording);
  void switch_ended(bool recording);
  // Never for a run that has had no pause, whatever time CUPTI gives a record.
  [[nodiscard]] bool was_paused_at(std::uint64_t time) const;

  // As each launch of a graph begins and as it ends. `time` is when it began.
  void note_graph_launch(CUgraphExec graph, std::uint32_t correlation, std::uint64_t time);
  // A graph's untraced launches go on writing their ends over those of its last traced one, until
  // CUPTI has read these. So an end after the first such launch may be a later launch's.
  [[nodiscard]] bool may_have_later_end(const format::KernelRecord& kernel) const;

 private:
  enum class Tracing { kOff, kSwitching, kOn };
  // The latest two that may have been traced, by correlation id.
  struct TracedLaunches {
    std::uint32_t earlier = 0;
    std::uint32_t latest = 0;
  };

  mutable std::mutex mutex_;
  Tracing tracing_ = Tracing::kOff;
  bool has_paused_ = false;
  std::deque<std::pair<std::uint64_t, std::uint64_t>> recorded_;  // starts and ends, the latest
  std::unordered_map<CUgraphExec, TracedLaunches> graphs_;
  std::map<std::uint32_t, std::uint64_t> relaunched_at_;  // by the traced launch's correlation id
  std::atomic<bool> has_relaunches_ = false;
};

}  // namespace gprof::inject
