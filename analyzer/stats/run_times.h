// Where a run's time went. docs/metrics.md defines each figure.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/gpu_state.h"

namespace gprof::analyzer {

// Of one GPU: wall = run + paused + not_captured, run = busy + idle, busy = in_kernels + in_copies
// + in_memsets, and idle = before_first_work + between_work + after_last_work.
struct TimeSplit {
  Time run = 0;
  Time paused = 0;
  Time not_captured = 0;
  Time busy = 0;
  Time idle = 0;
  Time in_kernels = 0;
  Time in_copies = 0;   // while no kernel ran
  Time in_memsets = 0;  // while nothing else ran
  Time before_first_work = 0;
  Time between_work = 0;
  Time after_last_work = 0;
  std::optional<double> busy_share;
  Span work;                 // from the first timed work to the end of the last; invalid if none
  bool has_windows = false;  // recording was switched on or off

  // Adds the times before and after, in which its processes did not run.
  void widen(Time before, Time after);
};

struct GpuUse : TimeSplit {
  bool used = false;
  Index process = 0;                               // one that used it
  std::optional<std::uint64_t> peak_memory_bytes;  // unknown if no allocation was recorded
  GpuCondition condition;                          // in its steady steps, if it has any
};

// The split is the mean of the GPUs that were used, and `work` is that of them all.
struct RunTimes : TimeSplit {
  // False for a file with no true starts, and for an addresses run. Then only `busy` and its parts
  // are known, as sums of durations; `run` equals `busy`, and the idle times are 0.
  bool has_idle_times = true;
  Time wall = 0;
  Time loading = 0;          // on the host, summed over threads
  std::vector<GpuUse> gpus;  // one for each of Trace::gpus
  Time used_gpus = 0;

  // For each of Trace::kernels, its part of in_kernels. Overlap goes to the launch that began
  // first.
  std::vector<Time> by_kernel;
  // For each of Trace::shapes, about how long its launches shared their GPU with other kernels.
  std::vector<Time> concurrent;
};

// When recording was on, and the profiler held nothing up.
SpanSet observed_time(const Trace& trace);

// Each GPU's times, and sums over the GPUs that average_times() has yet to divide. O(events).
RunTimes gpu_times(const Trace& trace, const SpanSet& observed);
void average_times(const Trace& trace, RunTimes& times);

}  // namespace gprof::analyzer
