// Where a run's time went. docs/metrics.md defines each figure.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct GpuUse {
  bool used = false;
  Time busy = 0;
  std::optional<double> busy_share;
  std::optional<std::uint64_t> peak_memory_bytes;  // unknown if no allocation was recorded
};

// wall = run + paused + not_captured, and run = busy + idle.
struct RunTimes {
  Time wall = 0;
  Time run = 0;
  Time paused = 0;
  Time not_captured = 0;
  Time busy = 0;  // any GPU was
  Time idle = 0;
  Time before_first_work = 0;  // a part of idle
  Time loading = 0;            // on the host, summed over threads
  std::optional<double> busy_share;
  std::vector<GpuUse> gpus;  // one for each of Trace::gpus
};

RunTimes run_times(const Trace& trace);

}  // namespace gprof::analyzer
