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
}

void RestKeeper::set_recording(bool recording) {
  const std::lock_guard lock(mutex_);
  if (recording) may_linger_ = cuda::cupti_needs_rest();
  next_long_wait_ = 0;
  is_to_stop_ = !recording && may_linger_;
  if (!is_to_stop_) kinds_.set_recording(recording);
}

void RestKeeper::poll() {
  if (!is_to_stop_ && !flusher_.is_behind()) return;
  const std::uint64_t start = now();
  // Once tracing has stopped, no record is worth a wait.
  const bool waits_long = may_linger_ && start >= next_long_wait_;
  const Nanoseconds patience = waits_long ? kLongWait : kBriefWait;
  const std::uint64_t deadline = start + patience.count();
  const Submissions::Hold hold = held_work_.hold_others(patience);
  bool has_succeeded = false;
  guarded([&] { has_succeeded = hold.is_alone && try_to_catch_up(deadline); });
  held_work_.release_others(hold);
  if (has_succeeded) {
    next_long_wait_ = 0;
  } else if (waits_long) {
    if (next_long_wait_ == 0) failing_since_ = start;
    next_long_wait_ = start + std::max(start - failing_since_, kLeastTimeBetweenFailuresNs);
  }
}

bool RestKeeper::try_to_catch_up(std::uint64_t deadline) {
  const auto permit = held_work_.permit_queries();
  if (!permit) return false;
  if (!is_to_stop_ && !flusher_.needs_rest()) return flusher_.flush_after_launches(deadline);
  const std::lock_guard lock(mutex_);
  const auto rests = [&](auto& entry) {
    try {
      const cuda::ContextScope scope(entry.first);
      return entry.second.wait(Nanoseconds(deadline - std::min(deadline, now())));
    } catch (const cuda::Error&) {
      return true;  // a kernel faulted, and nothing runs
    }
  };
  if (!std::ranges::all_of(drains_, rests) || !flusher_.flush_at_rest()) return false;
  if (is_to_stop_.exchange(false)) {
    kinds_.set_recording(false);
    may_linger_ = false;
  }
  return true;
}

}  // namespace gprof::inject
