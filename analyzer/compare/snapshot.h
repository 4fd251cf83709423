// What a comparison needs of one run. It stands alone, so two traces need not be in memory at once.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/compare/run_load.h"
#include "analyzer/job/job.h"

namespace gprof::analyzer::compare {

// Which launch of a shape: the process, and how many of them it had made before.
using LaunchNumber = std::pair<Index, std::uint64_t>;

struct CountedLaunch {
  std::optional<LaunchNumber> number;
  SourceCounts counts;
  std::uint32_t nodes = 1;   // above 1, the counts are sums over that many nodes of a graph
  std::uint64_t blocks = 0;  // unless 0, the counts are scaled up from so many
  // The first launch of its class, if it speaks for most of the class's time.
  std::optional<LaunchNumber> whole_class;
  bool by_patches = false;  // counted through the Sanitizer API, which sees less than CUPTI
  Traffic plain_shared;     // without the destinations of cp.async, which only CUPTI sees
};

struct ShapeSnapshot {
  std::string dimensions;  // of the grid and the block
  bool has_dimensions = true;
  std::uint32_t dynamic_shared_bytes = 0;
  std::string gpu_model;
  std::vector<Time> durations;  // by process and start, without waiting; kNoTime if not timed
  std::uint64_t launches = 0;   // without an autotuner's trials; a warm-up's count as not timed
  bool is_set_apart = false;    // all its launches are
  // The median of the true durations, and the range in which it is likely to lie. An imported
  // summary has only the mean, which then stands for it.
  std::optional<Time> median;
  bool median_is_mean = false;
  Time median_low = 0;
  Time median_high = 0;
  std::uint64_t timed_launches = 0;
  Tally estimates;  // of graphs' nodes
  // In nanoseconds: all its launches, those with no time at the median; and the parts of that which
  // depend on others.
  double total = 0;
  double concurrent = 0;
  double faulting = 0;
  double awaiting_peers = 0;
  bool uniform = false;  // its launches take about as long, so any one stands for the rest
  KnownResources resources;
  std::set<std::string> old_counters;  // the names of those that an imported file has
  std::array<std::optional<double>, 2>
      old_counters_waste;  // sectors over ideal, of loads and stores
  std::optional<double> occupancy;
  std::vector<CountedLaunch> counted;  // that which stands for most time first
  std::string why_not_counted;         // also where `counted` stands for too little of its time
};

struct KernelSnapshot {
  Index kernel = 0;  // in Trace::kernels
  Kernel names;
  Timing timing;
  bool was_tuned = false;
  std::vector<ShapeSnapshot> shapes;  // most time first
};

struct FindingSnapshot {
  std::string rule;
  Severity severity = Severity::kNote;
  Scope scope = Scope::kLine;
  Index kernel = kNone;  // in Snapshot::kernels
  Index shape = kNone;   // in that kernel's shapes
  std::string variant;   // tells apart the findings of one rule on one line
  std::string file;      // empty without line information
  std::uint32_t line = 0;
  std::optional<double> ratio;
  bool at_async_copy = false;  // it is about the destination of a cp.async
  // These three are safe text.
  std::string place;
  std::string quote;
  std::string title;
};

struct PartLoad {
  CopyLoads copy_loads;
  WorkSpan span;
};

struct SteadyLoad {
  PartLoad from_first_step;  // the first steady one, to the end of the run
  PartLoad typical_step;
};

struct Snapshot {
  std::string path;
  Coverage coverage;
  std::string fault;     // empty unless a kernel faulted
  bool untimed = false;  // an addresses run by itself
  std::string program;   // its file's name
  std::vector<std::string> arguments;
  std::set<std::string> modes;
  std::set<std::string> endings;  // "exit status 0", "signal 9"
  std::vector<std::string> losses;
  std::vector<std::string> alerts;

  // Of the GPUs that did work.
  std::set<std::string> gpu_models;
  std::set<std::string> gpu_names;  // all that an imported file knows of a model
  std::set<std::string> gpu_uuids;
  std::set<std::uint32_t> architectures;
  std::set<std::uint32_t> drivers;

  std::optional<Time> run_time;
  std::optional<std::uint64_t> copies;
  std::optional<std::uint64_t> copy_bytes;
  std::optional<Time> copy_time;
  CopyLoads copy_loads;
  std::optional<WorkSpan> span;
  std::optional<StepFigures> steps;  // only if they are most of the run
  std::optional<SteadyLoad> steady;  // only if, besides, all that came before them is set apart
  bool sets_launches_apart = false;
  std::optional<Time> launch_call;
  double launch_calls_excess = 0;
  std::optional<std::uint64_t> peak_memory_bytes;
  std::optional<double> sm_clock_mhz;  // of the slowest GPU

  std::vector<KernelSnapshot> kernels;    // as in Analysis::kernels
  std::vector<FindingSnapshot> findings;  // as in Analysis::findings
};

// O(launches), in time and memory. It reads a job's events again, a few processes at a time.
Snapshot take_snapshot(std::string path, const Job& job, const Progress& progress = {});
// Of a trace whose events are all loaded.
Snapshot take_snapshot(std::string path, const Trace& trace, const Analysis& analysis);

}  // namespace gprof::analyzer::compare
