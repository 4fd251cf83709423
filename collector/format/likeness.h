// When two launches of one class did the same work, as far as their durations can tell.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "collector/format/metadata.h"

namespace gprof::format {

// With equal arguments, only data can make a difference, and caches and clocks often do. `strictly`
// is for where the durations are all that there is to go by.
inline bool are_alike(std::uint64_t one_ns, std::uint64_t other_ns, bool strictly) {
  const auto [shorter, longer] = std::minmax(one_ns, other_ns);
  const std::uint64_t excess = longer - shorter;
  return strictly ? excess <= shorter / 4 + 3'000 : excess <= shorter / 2 + 5'000;
}

// With programmatic dependent launch a kernel starts before the one ahead of it in its stream has
// ended, and waits. That part of its duration says nothing of its work.
class WorkTimes {
 public:
  // For each kernel of a stream in turn.
  std::uint64_t next(std::uint32_t stream, std::uint64_t start, std::uint64_t end) {
    const std::uint64_t earlier_end = std::exchange(ends_[stream], end);
    return end - (earlier_end < end ? std::max(start, earlier_end) : start);
  }

 private:
  std::unordered_map<std::uint32_t, std::uint64_t> ends_;
};

// Whether what was measured on a replay holds for a launch of that duration.
inline bool speaks_for(const Replay& replay, std::uint64_t duration_ns, bool arguments_differ) {
  const bool strictly = arguments_differ || replay.memory != kMemoryBefore;
  return are_alike(replay.traced_ns, duration_ns, strictly) ||
         are_alike(replay.own_ns, duration_ns, strictly);
}

}  // namespace gprof::format
