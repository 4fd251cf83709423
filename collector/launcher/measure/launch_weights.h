// Weighs a process's launches by what they were for, so that the budget goes to its steady steps.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/launcher/measure/traced_classes.h"

namespace gprof::launcher {

struct TracedLaunch {
  std::uint64_t start = 0;
  std::uint64_t work_ns = 0;
  std::uint32_t correlation = 0;
  std::uint32_t traced = 0;  // its class's position
  std::uint32_t stream = 0;
};

// Adds the launches of one process on one GPU to their classes. O(n log n).
void add_weighed(std::vector<TracedLaunch> launches, std::vector<TracedClass>& classes);

}  // namespace gprof::launcher
