// When two launches of one class did the same work, as far as their durations can tell.
#pragma once

#include <algorithm>
#include <cstdint>

#include "collector/format/metadata.h"

namespace gprof::format {

// With equal arguments, only data can make a difference, and caches and clocks often do. `strictly`
// is for where the durations are all that there is to go by.
inline bool are_alike(std::uint64_t one_ns, std::uint64_t other_ns, bool strictly) {
  const auto [shorter, longer] = std::minmax(one_ns, other_ns);
  const std::uint64_t excess = longer - shorter;
  return strictly ? excess <= shorter / 4 + 3'000 : excess <= shorter / 2 + 5'000;
}

// Whether what was measured on a replay holds for a launch of that duration.
inline bool speaks_for(const Replay& replay, std::uint64_t duration_ns, bool arguments_differ) {
  const bool strictly = arguments_differ || replay.memory != kMemoryBefore;
  return are_alike(replay.traced_ns, duration_ns, strictly) ||
         are_alike(replay.own_ns, duration_ns, strictly);
}

}  // namespace gprof::format
