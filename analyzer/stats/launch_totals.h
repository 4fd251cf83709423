// All that the figures of kernels need of their launches, without the launches.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/stats/first_launch.h"
#include "analyzer/stats/live_totals.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/stats/steps/steps.h"
#include "analyzer/stats/timing.h"

namespace gprof::analyzer {

// Launches that a measurement can tell apart only by their durations.
struct LaunchClass {
  Index config = 0;          // the first of them
  Time start = kNoTime;      // only for a launch that was measured, which is a class by itself
  bool is_measured = false;  // any launch of its config
  SetApart set_apart = SetApart::kNo;
  std::uint64_t launches = 0;
  std::uint64_t graph_launches = 0;
  std::uint64_t instrumented = 0;
  Time waiting = 0;
  Spread spread;
  Spread estimates;  // of graphs' nodes that were not timed
  Timing stated;     // of a summary's rows
};

struct LaunchTotals {
  std::vector<LaunchClass> classes;
  std::vector<Tally> configs;  // for each of Trace::configs, without waiting
  std::vector<std::optional<SlowFirstLaunch>> first_launches;  // for each of Trace::kernels
  std::vector<LiveTotal> live;  // for the first of Trace::configs; the rest have none
};

// O(launches).
LaunchTotals launch_totals(const Trace& trace, const Steps& steps);

// One for each of Trace::shapes.
std::vector<Spread> shape_spreads(const Trace& trace, const LaunchTotals& totals);

}  // namespace gprof::analyzer
