#include "collector/inject/trace/rest_keeper.h"

#include <algorithm>

#include "collector/cuda/cupti_faults.h"
#include "collector/cuda/device.h"
#include "collector/inject/session.h"

namespace gprof::inject {
namespace {

// Each try sees whether the GPUs rest already. Some wait for it: ever more seldom, while that
// fails.
constexpr Nanoseconds kBriefWait = std::chrono::microseconds(200);
constexpr Nanoseconds kLongWait = std::chrono::milliseconds(50);
constexpr std::uint64_t kLeastTimeBetweenFailuresNs = 500'000'000;

}  // namespace

void RestKeeper::context_created(CUcontext context) {
  const std::lock_guard lock(mutex_);
  drains_.try_emplace(context, context);
}

void RestKeeper::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  drains_.erase(context);
  if (drains_.empty()) may_run_whole_graph_ = false;
}

void RestKeeper::set_recording(bool recording) {
  const std::lock_guard lock(mutex_);
  if (recording) may_linger_ = cuda::cupti_needs_rest();
  next_long_wait_ = 0;
  is_to_stop_ = !recording && may_linger_;
  if (!is_to_stop_) kinds_.set_recording(recording);
}

void RestKeeper::whole_launch_begins() {
  if (!cuda::cupti_needs_rest()) return;
  const std::lock_guard lock(flushing_);
  may_run_whole_graph_ = true;
}

void RestKeeper::flush() {
  const std::shared_lock lock(flushing_);
  if (!may_run_whole_graph_) cuda::api().cuptiActivityFlushAll(0);
}

void RestKeeper::poll() {
  if (!is_to_stop_ && !may_run_whole_graph_) return;
  const std::uint64_t start = now();
  // Once tracing has stopped, no record is worth a wait.
  const bool waits_long = may_linger_ && start >= next_long_wait_;
  const Nanoseconds patience = waits_long ? kLongWait : kBriefWait;
  const std::uint64_t deadline = start + patience.count();
  const Submissions::Hold hold = held_work_.hold_others(patience);
  bool has_succeeded = false;
  guarded([&] { has_succeeded = hold.is_alone && try_at_rest(deadline); });
  held_work_.release_others(hold);
  if (has_succeeded) {
    next_long_wait_ = 0;
  } else if (waits_long) {
    if (next_long_wait_ == 0) failing_since_ = start;
    next_long_wait_ = start + std::max(start - failing_since_, kLeastTimeBetweenFailuresNs);
  }
}

bool RestKeeper::try_at_rest(std::uint64_t deadline) {
  const auto permit = held_work_.permit_queries();
  const std::scoped_lock lock(mutex_, flushing_);
  const auto rests = [&](auto& entry) {
    try {
      const cuda::ContextScope scope(entry.first);
      return entry.second.wait(Nanoseconds(deadline - std::min(deadline, now())));
    } catch (const cuda::Error&) {
      return true;  // a kernel faulted, and nothing runs
    }
  };
  if (!permit || !std::ranges::all_of(drains_, rests)) return false;
  may_run_whole_graph_ = false;
  cuda::api().cuptiActivityFlushAll(0);
  if (is_to_stop_.exchange(false)) {
    kinds_.set_recording(false);
    may_linger_ = false;
  }
  return true;
}

}  // namespace gprof::inject
