#include "collector/inject/trace/recording_pauses.h"

#include <algorithm>

#include "collector/inject/host.h"

namespace gprof::inject {
namespace {

// Records come within a second or so, and a watched job pauses for days on end.
constexpr std::size_t kMostPausesKept = 4096;
constexpr std::uint64_t kLongestLagOfRecords = 600'000'000'000;

}  // namespace

void RecordingPauses::switch_begins(bool recording) {
  const std::lock_guard lock(mutex_);
  if (recording) {
    recorded_.emplace_back(now(), UINT64_MAX);
    if (recorded_.size() > kMostPausesKept) recorded_.pop_front();
  } else if (tracing_ == Tracing::kOn) {
    recorded_.back().second = now();
  }
  has_paused_ = has_paused_ || !recording;
  tracing_ = Tracing::kSwitching;
}

void RecordingPauses::switch_ended(bool recording) {
  const std::lock_guard lock(mutex_);
  tracing_ = recording ? Tracing::kOn : Tracing::kOff;
}

bool RecordingPauses::was_paused_at(std::uint64_t time) const {
  const std::lock_guard lock(mutex_);
  return has_paused_ && std::none_of(recorded_.rbegin(), recorded_.rend(), [&](const auto& span) {
           return span.first <= time && time <= span.second;
         });
}

void RecordingPauses::note_graph_launch(CUgraphExec graph, std::uint32_t correlation,
                                        std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  if (tracing_ == Tracing::kOff && !graphs_.contains(graph)) return;
  TracedLaunches& traced = graphs_[graph];
  if (tracing_ != Tracing::kOff && traced.latest != correlation)
    traced = {traced.latest, correlation};
  if (tracing_ == Tracing::kOn) return;
  const bool is_latest = traced.latest == correlation;
  if (const std::uint32_t before = is_latest ? traced.earlier : traced.latest) {
    relaunched_at_.emplace(before, time);
    // By age, since correlation ids start anew in a long run.
    if (relaunched_at_.size() % kMostPausesKept == 0) {
      std::erase_if(relaunched_at_,
                    [&](const auto& each) { return each.second + kLongestLagOfRecords < time; });
    }
    has_relaunches_ = true;
  }
  if (!is_latest) graphs_.erase(graph);
}

bool RecordingPauses::may_have_later_end(const format::KernelRecord& kernel) const {
  if (kernel.graph == 0 || !has_relaunches_) return false;
  const std::lock_guard lock(mutex_);
  const auto relaunch = relaunched_at_.find(kernel.correlation);
  return relaunch != relaunched_at_.end() && kernel.end > relaunch->second;
}

}  // namespace gprof::inject
