// Totals of everything but kernels. Each list has most time first.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/statistics.h"

namespace gprof::analyzer {

// The events of one kind or name.
struct Total : Tally {
  std::string name;
  std::uint64_t amount = 0;        // bytes; for page faults, their number
  std::uint64_t timed_amount = 0;  // that of the events with valid times
  std::uint64_t estimated = 0;     // how many of them have only an estimated time
  bool amount_is_bytes = true;
  bool amount_known = true;  // false if an imported file lacks a size
  std::uint64_t failed = 0;  // of API calls; unknown if they are imported
};

struct RangeTotal : Tally {
  Index text = 0;  // these two are in Trace::texts
  Index domain = 0;
  bool is_mark = false;
  std::uint64_t gpu_ops = 0;  // launched inside it, or inside a range within it
  Time gpu_time = 0;
  Time kernel_time = 0;         // the part of gpu_time that is no copy or memset
  Time idle_time = 0;           // of its GPUs, on average, while it was open
  std::uint64_t estimates = 0;  // how many of its gpu_ops have only those for times
};

// The GPU work that no NVTX range holds.
struct OutsideRanges {
  std::uint64_t gpu_ops = 0;
  Time gpu_time = 0;
  Time kernel_time = 0;
  std::uint64_t estimates = 0;
  std::uint64_t from_other_threads = 0;  // of gpu_ops: launched by threads that have no range
};

struct Activity {
  std::vector<Total> copies;
  Total memsets;
  std::vector<Total> api_calls;
  std::vector<Total> syncs;
  std::vector<Total> unified_memory;
  std::vector<Total> overheads;
  std::vector<RangeTotal> ranges;
  std::optional<OutsideRanges> outside_ranges;  // only if there are ranges
  std::uint64_t unclosed_ranges = 0;
  bool lists_copies = true;  // false for an imported file that would show no copy or memset

  [[nodiscard]] std::optional<Time> copy_time() const;  // unknown if no copy has valid times
};

// The duration of GPU work or, for a launch measured in place, its shape's median.
std::optional<Time> gpu_time(const Trace& trace, const GpuOp& op,
                             const std::vector<std::optional<Time>>& shape_medians);

// `observed` is from observed_time().
Activity activity_totals(const Trace& trace, const SpanSet& observed,
                         const std::vector<std::optional<Time>>& shape_medians);

}  // namespace gprof::analyzer
