#include "collector/inject/trace/flusher.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "collector/inject/host.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using cuda::api;

// A launch may flush while that has taken under 1% of the last second, or else every 100 ms.
constexpr std::uint64_t kPartForFlushes = 100;
constexpr std::uint64_t kLongestCreditNs = 1'000'000'000;
constexpr std::uint64_t kLongestDebtNs = 100'000'000;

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

bool Flusher::Launch::is_queued() const {
  return reached != nullptr && is_to_come(reached);
}

bool Flusher::Launch::has_ended() const {
  return ended != nullptr && !is_to_come(ended);
}

void Flusher::Launch::destroy_events() const {
  if (reached != nullptr) api().cuEventDestroy(reached);
  if (ended != nullptr) api().cuEventDestroy(ended);
}

// This launch may run for long, so now may be the last chance to flush the work before it.
bool Flusher::whole_launch_begins(const CUpti_CallbackData& data, CUstream stream,
                                  bool can_be_marked) {
  CUevent reached = can_be_marked ? record_event(stream) : nullptr;
  const auto permit = held_work_.permit_queries();
  const std::lock_guard lock(mutex_);
  if (permit) forget_ended_at_front();
  const std::uint64_t start = now();
  if (launches_.empty() && start >= next_flush_at_launch_) {
    flush_now();
    next_flush_at_launch_ = std::max(next_flush_at_launch_, start - kLongestCreditNs) +
                            std::min((now() - start) * kPartForFlushes, kLongestDebtNs);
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

// Its events go with it, so a flush may come to a graph of its that still runs.
void Flusher::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  if (std::erase_if(launches_, [&](const Launch& each) { return each.context == context; }) > 0)
    needs_rest_ = true;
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
  const auto are_queued = [&] { return std::ranges::all_of(launches_, &Launch::is_queued); };
  if (Nanoseconds(now() - launches_.front().time) < HeldWork::kLongestHold || !are_queued()) return;
  flush_now();
  if (!are_queued()) needs_rest_ = true;
}

bool Flusher::flush_after_launches(std::uint64_t deadline) {
  const std::lock_guard lock(mutex_);
  for (forget_ended_at_front(); !launches_.empty(); forget_ended_at_front()) {
    if (now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  flush_now();
  return true;
}

// Between a watch's windows, launches are not held, so one may have come since the GPUs rested.
bool Flusher::flush_at_rest() {
  const std::lock_guard lock(mutex_);
  forget_ended(true);
  if (!launches_.empty()) return false;
  flush_now(needs_rest_.exchange(false) ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  return true;
}

void Flusher::flush_now(std::uint32_t flags) {
  is_put_off_ = false;
  api().cuptiActivityFlushAll(flags);
}

void Flusher::forget_ended_at_front() {
  for (; !launches_.empty() && launches_.front().has_ended(); launches_.pop_front())
    launches_.front().destroy_events();
}

void Flusher::forget_ended(bool is_at_rest) {
  std::erase_if(launches_, [&](const Launch& launch) {
    const bool has_ended = launch.is_unfollowed ? is_at_rest : launch.has_ended();
    if (has_ended) launch.destroy_events();
    return has_ended;
  });
}

}  // namespace gprof::inject
