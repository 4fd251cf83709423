#include "collector/inject/window_keeper.h"

#include <algorithm>
#include <utility>

namespace gprof::inject {
namespace {

// For calls that were under way when a window closed.
constexpr std::uint64_t kTimeForLateRecords = 300'000'000;
// For work that was still queued.
constexpr std::uint64_t kLongestTimeForLateRecords = 10'000'000'000;

}  // namespace

WindowKeeper::WindowKeeper(const Settings& settings, Recorder& recorder)
    : settings_(settings),
      recorder_(recorder),
      schedule_(settings),
      latest_{.process = recorder.part(), .start = now()} {
  recorder_.store(latest_);
}

void WindowKeeper::work_submitted() {
  if (first_work_.load(std::memory_order_relaxed) == 0) first_work_ = now();
}

std::uint64_t WindowKeeper::end() const {
  if (latest_.number > 0) return scheduled_end_;
  const std::uint64_t work = first_work_;
  // Who has asked for a window must not wait for a process that gives no work, as mpirun.
  if (work == 0 && scheduled_end_ != 0) return scheduled_end_;
  return std::max(scheduled_end_, work != 0 ? work + settings_.window_ns
                                            : latest_.start + settings_.window_period_ns);
}

bool WindowKeeper::is_open(std::uint64_t time) {
  schedule_.look_for_request(time);
  const WindowSchedule::Window due = schedule_.from(time);
  const bool is_due = due.start <= time;
  if (closed_at_ == 0) {
    if (is_due && due.asked) scheduled_end_ = std::max(scheduled_end_, due.end);
    if (time >= end()) closed_at_ = time;
  } else if (is_due && !has_part_ && (due.asked ? due.end > closed_at_ : due.start > closed_at_)) {
    latest_ = {latest_.process, latest_.number + 1, time, due.asked};
    scheduled_end_ = due.end;
    closed_at_ = 0;
    has_part_ = true;
    recorder_.store(latest_);
  }
  return closed_at_ == 0;
}

std::uint64_t WindowKeeper::next_change(std::uint64_t time) const {
  if (closed_at_ == 0) return end();
  const WindowSchedule::Window next = schedule_.from(time);
  return next.start > time ? next.start : next.end;
}

bool WindowKeeper::is_overdue(std::uint64_t time) const {
  return closed_at_ != 0 && has_part_ && time >= closed_at_ + kTimeForLateRecords &&
         (time >= closed_at_ + kLongestTimeForLateRecords ||
          schedule_.from(time).start <= time + kTimeForLateRecords);
}

void WindowKeeper::finish_part(std::uint64_t time) {
  if (closed_at_ != 0 && time >= closed_at_ + kTimeForLateRecords &&
      std::exchange(has_part_, false)) {
    recorder_.finish_window();
  }
}

}  // namespace gprof::inject
