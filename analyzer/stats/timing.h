// How often, and for how long, a kernel or one of its shapes ran.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/distribution.h"

namespace gprof::analyzer {

// Of timed launches.
struct Spread {
  Distribution recorded;
  std::optional<Distribution> work;  // without waiting, where there was any

  [[nodiscard]] const Distribution& of_work() const { return work ? *work : recorded; }
  void add(const Spread& more);
  static Spread of_all(const std::vector<const Spread*>& parts);
};

// The same, while they are gathered.
struct Durations {
  std::vector<Time> recorded;
  std::vector<Time> work;  // empty until one has waited

  void add(const Trace& trace, const GpuOp& launch) {
    if (trace.waiting_of(launch) > 0 && work.empty()) work = recorded;
    recorded.push_back(launch.span.duration());
    if (trace.waiting_of(launch) > 0 || !work.empty())
      work.push_back(trace.work_of(launch).duration());
  }
  Spread take();
};

// The times are unknown when no launch was timed, and the median also for an imported summary.
struct Timing {
  std::uint64_t launches = 0;
  std::uint64_t timed_launches = 0;
  std::uint64_t estimated_launches = 0;  // they count in `total`, and in no other time
  std::uint64_t graph_launches = 0;
  std::optional<Time> total;
  std::optional<Time> median;
  std::optional<Time> min;
  std::optional<Time> max;
  // Those four are as recorded. Kernels are ranked and judged without their waiting.
  Time waiting = 0;
  std::optional<Time> work_median;

  [[nodiscard]] std::optional<Time> work() const {
    return total ? std::optional(*total - waiting) : std::nullopt;
  }
  void set_spread(const Spread& spread);
  // For a summary's rows, which have totals and extremes but no single durations.
  void add_stated(const Timing& more);
};

}  // namespace gprof::analyzer
