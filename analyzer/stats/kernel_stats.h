// Times and counts for each kernel and each of its shapes. docs/metrics.md defines them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/launch_totals.h"
#include "analyzer/stats/occupancy.h"
#include "analyzer/stats/source_counts.h"
#include "analyzer/stats/stalls.h"
#include "analyzer/stats/timing.h"
#include "analyzer/stats/verdict.h"

namespace gprof::analyzer {

struct Resources {
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t local_bytes_per_thread = 0;
};

struct Counters {
  std::optional<double> achieved_occupancy;
  std::optional<std::uint64_t> instructions;
  std::optional<std::uint64_t> dram_read_bytes;
  std::optional<std::uint64_t> dram_write_bytes;
  std::optional<Time> duration;  // of the launch that they were read on
  std::optional<double> issue_busy;
  std::optional<double> l1_busy;
  std::optional<double> l2_busy;
  std::optional<double> tensor_busy;
  std::optional<double> fp64_busy;
  std::optional<Time> traced;  // how long that launch took in the program
  std::map<std::string, double, std::less<>> others;

  [[nodiscard]] std::optional<double> dram_bytes() const;
  // One of those in collector/format/further_counters.h.
  [[nodiscard]] std::optional<double> further(std::string_view name) const;
  // Whether they come from a collector that has the further passes, which it may not have had time
  // for. An older trace, or another profiler's file, is judged by the units that it could hold.
  [[nodiscard]] bool could_have_further() const;
};

// A measurement, and the time of the launches that it stands for.
struct WeightedSample {
  Index sample = 0;
  std::optional<Time> time;
};

struct CounterFigures {
  std::optional<Counters> counters;
  std::map<std::string, std::optional<double>> metrics;

  // What was added first stays.
  void add(const CounterSample& sample);
};

struct ShapeStats : CounterFigures {
  Index shape = 0;
  std::vector<Index> configs;  // those launched, most time first
  Timing timing;
  Timing judged;             // of the launches that are not start-up, warm-up or autotuning
  bool is_rejected = false;  // by an autotuner, so it has no verdict
  std::optional<Resources> resources;  // only if all are known
  KnownResources known_resources;
  std::optional<Occupancy> occupancy;  // an imported one has only its share
  bool is_debug_build = false;
  bool launches_work = false;      // from the device; its figures include that work
  bool counters_replayed = false;  // then they hold only for launches like the replayed one
  // The time of the launches that its measurements speak for. With under half, it has no figures.
  Time counters_time = 0;
  Time source_time = 0;
  bool counts_vary = false;             // among launches that can't be told apart
  std::optional<Time> untraced_median;  // only where tracing is known to lengthen it
  // In format 1: most of its time is in launches far longer than the one that was measured.
  bool counters_atypical = false;
  bool was_slowed = false;             // in format 1: a launch was measured in place
  std::optional<SourceCounts> source;  // of the first of source_samples that is of one launch
  // Of the first that sums several nodes of a graph: good only for ratios.
  std::optional<SourceCounts> summed_source;
  std::vector<WeightedSample> source_samples;  // the intact ones, most time first
  bool has_damaged_source = false;
  std::optional<StallProfile> stalls;
  bool has_damaged_stalls = false;
  bool has_empty_stalls = false;  // it was sampled, and no sample came
  std::optional<LiveTotal> live;  // of its real launches that ran alone
  Verdict verdict;

  // It stands for launches of a graph whose nodes were not timed.
  [[nodiscard]] bool is_whole_graph() const { return launches_work && !resources; }
  // The part of its time that the first of source_samples speaks for, if that is a replay.
  [[nodiscard]] std::optional<double> main_sample_share(const Trace& trace) const;
  [[nodiscard]] std::optional<double> achieved_occupancy() const;
  [[nodiscard]] std::optional<std::uint64_t> instructions() const;
  [[nodiscard]] std::optional<double> efficiency(Access access) const;
  [[nodiscard]] std::optional<double> active_lanes() const;
};

struct KernelStats {
  Index kernel = 0;
  Timing timing;
  Timing judged;                       // as in ShapeStats
  std::optional<double> share;         // of all kernel time
  std::optional<double> judged_share;  // of all that is judged
  std::vector<ShapeStats> shapes;      // most judged time first; never empty
  std::optional<SlowFirstLaunch> slow_first_launch;

  [[nodiscard]] Time time_with(Time ShapeStats::*measured) const;

  // The shape whose counts are reported for the kernel.
  [[nodiscard]] const ShapeStats& main_shape() const { return shapes.front(); }
};

// The measurement behind `shape.source`, or null.
inline const SourceSample* main_source_sample(const Trace& trace, const ShapeStats& shape) {
  return shape.source ? &trace.source_samples[shape.source_samples.front().sample] : nullptr;
}

// The kernels that were launched, most time first.
std::vector<KernelStats> kernel_stats(const Trace& trace, const LaunchTotals& launches);

// The time of the launches that one kind of measurement speaks for.
Time time_with(const std::vector<KernelStats>& kernels, Time ShapeStats::*measured);

// Without waiting. Unknown if there were launches and none was timed.
std::optional<Time> total_kernel_time(const std::vector<KernelStats>& kernels);
// The part of that which is not start-up, warm-up or autotuning.
Time judged_kernel_time(const std::vector<KernelStats>& kernels);

}  // namespace gprof::analyzer
