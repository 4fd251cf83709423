// A GPU's power, clocks and throttling while it worked, from NVML's readings.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// While its clocks were held down for some reasons.
struct HeldDown {
  Time busy = 0;
  double sm_clock_mhz = 0;    // the mean over that time
  std::uint32_t reasons = 0;  // as in GpuStateRecord
};

// Each is unknown unless there were readings for long enough.
struct GpuCondition {
  std::optional<double> watts;
  std::optional<double> sm_clock_mhz;         // the mean over its busy time
  std::optional<std::uint32_t> celsius;       // the highest
  std::optional<std::uint64_t> memory_bytes;  // the most that all processes used
  std::optional<double> tensor_share;         // of all that time, from live counters
  std::optional<Time> judged_busy;            // for which the next two are known
  HeldDown throttled;                         // by heat, or by the power supply
  HeldDown power_capped;                      // by nothing worse than its power limit
};

// Whether a reading of that span counts. The profiler's brief pauses must not cost a whole one.
bool is_judged_reading(const SpanSet& judged, Span span);

// For each GPU, over the time in `judged`. O(events).
std::vector<GpuCondition> gpu_conditions(const Trace& trace, const std::vector<SpanSet>& judged);

}  // namespace gprof::analyzer
