#include "collector/inject/trace/flusher.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "collector/inject/host.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using cuda::api;

constexpr std::uint64_t kTimeBetweenFlushesAtLaunchesNs = 100'000'000;
// With a poll before and a write after it, that stays under a second.
constexpr std::uint64_t kLongestQueuedNs = 400'000'000;

// Null if that fails.
CUevent record_event(CUstream stream) {
  CUevent event = nullptr;
  if (api().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return nullptr;
  if (api().cuEventRecord(event, stream) == CUDA_SUCCESS) return event;
  api().cuEventDestroy(event);
  return nullptr;
}

// After a kernel's fault, nothing is still to come.
bool is_to_come(CUevent event) {
  return api().cuEventQuery(event) == CUDA_ERROR_NOT_READY;
}

}  // namespace

bool Flusher::Launch::has_ended() const {
  return ended != nullptr && !is_to_come(ended);
}

// This launch may run for long, and the next may be queued before it ends. So the work before it
// is flushed now.
bool Flusher::whole_launch_begins(const CUpti_CallbackData& data, CUstream stream,
                                  bool can_be_marked) {
  const std::uint64_t start = now();
  CUevent reached = can_be_marked ? record_event(stream) : nullptr;
  const auto permit = held_work_.permit_queries();
  const std::lock_guard lock(mutex_);
  if (permit) forget_ended();
  if (launches_.empty() && start >= next_flush_at_launch_) {
    next_flush_at_launch_ = start + kTimeBetweenFlushesAtLaunchesNs;
    flush_now();
  }
  launches_.push_back({data.correlationId, data.context, start, reached});
  return reached != nullptr;
}

void Flusher::whole_launch_ended(const CUpti_CallbackData& data, CUstream stream) {
  CUevent ended = record_event(stream);
  const std::lock_guard lock(mutex_);
  const auto launch = std::ranges::find(launches_.rbegin(), launches_.rend(), data.correlationId,
                                        &Launch::correlation);
  if (launch == launches_.rend()) return;
  launch->ended = ended;
  if (ended == nullptr) needs_rest_ = launch->is_unfollowed = true;
}

// Its events go with it.
void Flusher::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(launches_, [&](const Launch& launch) { return launch.context == context; });
}

void Flusher::flush() {
  if (const std::shared_lock lock(mutex_); launches_.empty()) return flush_now();
  const OwnCalls own_calls;
  const auto permit = held_work_.permit_queries();
  const std::lock_guard lock(mutex_);
  is_put_off_ = true;
  if (!permit) return;
  forget_ended();
  if (launches_.empty()) return flush_now();
  // Behind a hung kernel they never start, and the flush stops at their first markers. Should one
  // start just now, its markers time it, and the forced flush at the next rest mends CUPTI.
  if (now() - launches_.front().time < kLongestQueuedNs || !are_all_queued()) return;
  flush_now();
  if (!are_all_queued()) needs_rest_ = true;
}

bool Flusher::flush_after_launches(std::uint64_t deadline) {
  const std::lock_guard lock(mutex_);
  for (forget_ended(); !launches_.empty(); forget_ended()) {
    if (now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  flush_now();
  return true;
}

// Between a watch's windows, launches are not held, so one may have come since the GPUs rested.
bool Flusher::flush_at_rest() {
  const std::lock_guard lock(mutex_);
  std::erase_if(launches_, [](const Launch& launch) { return launch.is_unfollowed; });
  forget_ended();
  if (!launches_.empty()) return false;
  flush_now(needs_rest_.exchange(false) ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  return true;
}

void Flusher::forget_ended() {
  for (; !launches_.empty() && launches_.front().has_ended(); launches_.pop_front()) {
    if (launches_.front().reached != nullptr) api().cuEventDestroy(launches_.front().reached);
    api().cuEventDestroy(launches_.front().ended);
  }
}

// Those in other streams may have ended before the oldest.
bool Flusher::are_all_queued() const {
  return std::ranges::all_of(launches_, [](const Launch& launch) {
    return (launch.reached != nullptr && is_to_come(launch.reached)) || launch.has_ended();
  });
}

void Flusher::flush_now(std::uint32_t flags) {
  is_put_off_ = false;
  api().cuptiActivityFlushAll(flags);
}

}  // namespace gprof::inject
