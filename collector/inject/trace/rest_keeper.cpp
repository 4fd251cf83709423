#include "collector/inject/trace/rest_keeper.h"

#include <algorithm>

#include "collector/cuda/cupti_faults.h"
#include "collector/cuda/device.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

constexpr Nanoseconds kLongestWaitForRest = std::chrono::milliseconds(50);
constexpr Nanoseconds kTimeBetweenFailures = std::chrono::seconds(1);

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
  if ((!is_to_stop_ && !may_run_whole_graph_) || now() < next_try_) return;
  const std::uint64_t deadline = now() + kLongestWaitForRest.count();
  const Submissions::Hold hold = held_work_.hold_others(kLongestWaitForRest);
  bool has_succeeded = false;
  guarded([&] { has_succeeded = hold.is_alone && try_at_rest(deadline); });
  held_work_.release_others(hold);
  if (!has_succeeded) next_try_ = now() + kTimeBetweenFailures.count();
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
