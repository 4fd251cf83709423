#include "collector/inject/trace/launch_times.h"

#include <algorithm>

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

// Cold caches and clock changes alone move short kernels by this much.
constexpr Nanoseconds kNoise = 20us;

}  // namespace

void Durations::add(std::uint64_t duration) {
  recent_[count_ % recent_.size()].store(duration, std::memory_order_relaxed);
  total_.fetch_add(duration, std::memory_order_relaxed);
  ++count_;
}

Nanoseconds Durations::latest() const {
  return Nanoseconds(recent_[(count_ + recent_.size() - 1) % recent_.size()]);
}

bool Durations::shifted_from(Nanoseconds baseline) const {
  if (count_ < recent_.size()) return false;
  const auto [least, most] =
      std::minmax({Nanoseconds(recent_[0]), Nanoseconds(recent_[1]), Nanoseconds(recent_[2])});
  return least > baseline * 3 / 2 + kNoise || most * 2 + kNoise < baseline;
}

Durations& LaunchTimes::of(const format::LaunchKey& key) {
  const std::lock_guard lock(mutex_);
  return by_key_[key];
}

void LaunchTimes::add(Durations& durations, std::uint64_t duration) {
  total_.fetch_add(duration, std::memory_order_relaxed);
  durations.add(duration);
}

double LaunchTimes::share(const Durations& durations) const {
  const auto own = static_cast<double>(durations.total().count());
  return own > 0 ? std::min(1.0, own / static_cast<double>(total_)) : 0.0;
}

}  // namespace gprof::inject
