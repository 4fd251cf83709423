#include "collector/inject/capture/timing_events.h"

#include <algorithm>
#include <utility>

namespace gprof::inject {
namespace {

// Events take times unless told not to, so many that only order streams can.
constexpr int kUnreadRecordsOfNoTimer = 32;
constexpr int kPartOfTiming = 50;

}  // namespace

void TimingEvents::created(Event event) {
  const std::lock_guard lock(mutex_);
  events_.try_emplace(event);
}

void TimingEvents::recorded(Event event, std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  const auto found = events_.find(event);
  if (found == events_.end()) return;
  State& state = found->second;
  beginnings_.erase(std::exchange(state.recorded_at, ++calls_));
  state.beginning = {time, paused_ns_};
  state.unread_records = std::min(state.unread_records + 1, kUnreadRecordsOfNoTimer);
  set_open(state, state.unread_records < kUnreadRecordsOfNoTimer);
}

void TimingEvents::read(Event start, Event end) {
  const std::lock_guard lock(mutex_);
  const auto first = events_.find(start);
  const auto last = events_.find(end);
  if (first == events_.end() || last == events_.end()) return;
  // An event that had been read has begun another timing, so in this program any may.
  times_laps_ |= first->second.recorded_at < first->second.read_at &&
                 first->second.read_at < last->second.recorded_at;
  for (State* state : {&first->second, &last->second}) {
    state->read_at = ++calls_;
    state->unread_records = 0;
    set_open(*state, times_laps_);
  }
}

void TimingEvents::destroyed(Event event) {
  const std::lock_guard lock(mutex_);
  if (auto node = events_.extract(event)) set_open(node.mapped(), false);
}

void TimingEvents::forget_all() {
  const std::lock_guard lock(mutex_);
  events_.clear();
  beginnings_.clear();
  open_ = 0;
}

Nanoseconds TimingEvents::allowed_pause_at(std::uint64_t time) const {
  if (open_ == 0) return Nanoseconds::max();
  const auto age = static_cast<std::int64_t>(time - latest_time_);
  return Nanoseconds(
      std::max<std::int64_t>(0, age / kPartOfTiming - (paused_ns_ - latest_paused_ns_)));
}

void TimingEvents::set_open(State& state, bool open) {
  if (open) {
    beginnings_[state.recorded_at] = state.beginning;
  } else {
    beginnings_.erase(state.recorded_at);
  }
  if (!beginnings_.empty()) {
    latest_time_ = beginnings_.rbegin()->second.time;
    latest_paused_ns_ = beginnings_.rbegin()->second.paused_ns;
  }
  open_ = static_cast<int>(beginnings_.size());
}

}  // namespace gprof::inject
