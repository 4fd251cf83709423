#include "collector/inject/trace/submissions.h"

#include <algorithm>

namespace gprof::inject {
namespace {

// By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
std::chrono::system_clock::time_point after(std::chrono::nanoseconds time) {
  return std::chrono::system_clock::now() + time;
}

constexpr std::chrono::seconds kLongestWait{1};

}  // namespace

bool Submissions::call_begins() {
  if (is_barred_ && entrance_.try_lock_until(after(kLongestWait))) entrance_.unlock();
  return gate_.try_lock_shared() || gate_.try_lock_shared_until(after(kLongestWait));
}

Submissions::Hold Submissions::hold(std::chrono::nanoseconds patience) {
  if (!entrance_.try_lock_until(after(kLongestWait))) return {};
  is_barred_ = true;
  return {true, gate_.try_lock_until(after(patience))};
}

void Submissions::release(Hold hold) {
  if (hold.is_alone) gate_.unlock();
  if (!hold.bars_entrance) return;
  is_barred_ = false;
  entrance_.unlock();
}

void Submissions::call_ended(bool holds_gate, std::uint32_t correlation, const Call& call) {
  if (entries_) {
    Entry& entry = entries_[count_++ % kRemembered];
    entry.end.store(call.end, std::memory_order_relaxed);
    entry.context.store(call.context, std::memory_order_relaxed);
    entry.correlation.store(correlation, std::memory_order_release);
  }
  if (holds_gate) gate_.unlock_shared();
}

std::unordered_map<std::uint32_t, Submissions::Call> Submissions::since(
    std::uint32_t correlation) const {
  std::unordered_map<std::uint32_t, Call> calls;
  const std::uint64_t count = count_;
  for (std::uint64_t back = 1; back <= std::min<std::uint64_t>(count, kRemembered); ++back) {
    const Entry& entry = entries_[(count - back) % kRemembered];
    const std::uint32_t id = entry.correlation.load(std::memory_order_acquire);
    calls.try_emplace(id, Call{entry.end, entry.context});
    if (id == correlation) break;
  }
  return calls;
}

}  // namespace gprof::inject
