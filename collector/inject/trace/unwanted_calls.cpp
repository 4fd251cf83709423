#include "collector/inject/trace/unwanted_calls.h"

#include <algorithm>

namespace gprof::inject {
namespace {

// CUPTI holds fewer records than this, and for less time.
constexpr std::uint32_t kMostKept = 1 << 20;
constexpr std::uint64_t kLongestKeptNs = 600'000'000'000;

}  // namespace

void UnwantedCalls::add(std::uint32_t correlation, std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  // Ids start anew in a long run.
  if (!calls_.empty() && calls_.back().correlation > correlation + std::uint64_t{kMostKept})
    calls_.clear();
  while (!calls_.empty() &&
         (calls_.size() >= kMostKept || calls_.front().time + kLongestKeptNs < time)) {
    calls_.pop_front();
  }
  calls_.insert(std::ranges::upper_bound(calls_, correlation, {}, &Call::correlation),
                {correlation, time});
  has_any_ = true;
}

bool UnwantedCalls::contains(std::uint32_t correlation) const {
  if (!has_any_) return false;
  const std::lock_guard lock(mutex_);
  return std::ranges::binary_search(calls_, correlation, {}, &Call::correlation);
}

}  // namespace gprof::inject
