#include "analyzer/stats/not_measured.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/model/numbering.h"
#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

struct MissingNames {
  std::string_view key;
  std::string_view words;
};

// By Missing.
constexpr auto kMissingNames = std::to_array<MissingNames>({
    {"counters", "hardware counters"},
    {"source", "source counts"},
    {"metrics", "metrics"},
    {"stalls", "stalls"},
    {"launch_counts", "per-launch counts"},
    {"branches", "branches"},
    {"long_launches", "the long launches"},
    {"other_launches", "some launches"},
    {"dram_bytes", "DRAM bytes"},
    {"shared_wavefronts", "the totals of shared memory"},
    {"duration", "duration"},
    {"theoretical_occupancy", "theoretical occupancy"},
    {"achieved_occupancy", "achieved occupancy"},
});

constexpr const char* kCountsVary = "counts-vary";
constexpr const char* kOlderCollector = "an older gprof-collect made this trace; record it anew";

struct Reason {
  std::string code;
  std::string text;
};

bool has_mode(const Trace& trace, std::string_view mode) {
  return !trace.launchers.empty() && trace.launchers.front().info.mode == mode;
}

// Format 1 measured a graph only on request, and then only its source counts.
bool is_of_unreplayed_graph(const Trace& trace, const ShapeStats& shape) {
  return shape.timing.graph_launches == shape.timing.launches && !trace.replay_time &&
         !trace.configs[shape.configs.front()].is_classed();
}

const format::Skip* find_skip(const Trace& trace, const ShapeStats& shape, Measure measure) {
  const auto slot = static_cast<std::size_t>(measure);
  for (const Index config : shape.configs) {
    const Index skip = trace.configs[config].skips[slot];
    if (skip != kNone) return &trace.skips[skip];
  }
  for (const Index config : shape.configs) {
    const Index skip = trace.processes[trace.configs[config].process].skips[slot];
    if (skip != kNone) return &trace.skips[skip];
  }
  return trace.run_skips[slot] != kNone ? &trace.skips[trace.run_skips[slot]] : nullptr;
}

Reason records_lost() {
  return {"damaged", "its records are missing from the trace"};
}

Reason whole_graph() {
  return {"device-launches", "it is a whole graph, whose nodes are not traced"};
}

Reason only_stalls() {
  return {"mode-stalls",
          "the run used --mode stalls, which only samples stalls; leave it out to measure these"};
}

Reason only_addresses() {
  return {"mode-addresses", "--mode addresses takes no times and reads no counters"};
}

Reason not_in_file(const Trace& trace, std::string_view what = "that") {
  return {"not-in-file", fmt::format("this {} does not hold {}", trace.coverage.source, what)};
}

// For a file that has counters, but none of those that every trace has.
Reason only_other_counters(const Trace& trace) {
  return not_in_file(trace, trace.old_log() != nullptr
                                ? "achieved occupancy, DRAM bytes or the whole GPU's instructions"
                                : "achieved occupancy, DRAM bytes or instructions");
}

Reason why_not(const Trace& trace, const ShapeStats& shape, Measure measure) {
  if (!trace.coverage.measurements && measure == Measure::kCounters && !shape.metrics.empty()) {
    return only_other_counters(trace);
  }
  if (!trace.coverage.measurements && measure == Measure::kSource && !shape.metrics.empty()) {
    return not_in_file(trace, "counts by instruction");
  }
  if (!trace.coverage.measurements) return not_in_file(trace);
  if (shape.is_whole_graph()) return whole_graph();
  if (!shape.resources || (measure == Measure::kSource && shape.has_damaged_source) ||
      (measure == Measure::kStalls && shape.has_damaged_stalls)) {
    return records_lost();
  }
  if (measure == Measure::kStalls && shape.has_empty_stalls) {
    return {"no-samples", "it was sampled and gave no sample, as a very short launch does"};
  }
  if (measure != Measure::kSource && trace.is_untimed()) return only_addresses();
  if (measure == Measure::kCounters && has_mode(trace, "addresses")) {
    return {"mode-addresses", "--mode addresses reads no counters; leave it out to measure these"};
  }
  if (measure == Measure::kCounters && samples_stalls(trace) && trace.joined_launchers.empty()) {
    return only_stalls();
  }
  const bool only_in_graphs = is_of_unreplayed_graph(trace, shape);
  // Whatever kept it from being measured before, its graph has been measured since.
  if (only_in_graphs && !shape.source_samples.empty()) {
    return {"graph", "they can't be read for a kernel inside a graph"};
  }
  if (const format::Skip* skip = find_skip(trace, shape, measure)) {
    return {skip->code, skip->reason};
  }
  if (trace.is_watched()) {
    return {"mode-watch",
            "--mode watch only traces; to measure them, profile a short run without it"};
  }
  if (has_mode(trace, "trace")) {
    return {"mode-trace", "the run used --mode trace, which only traces; leave it out to measure"};
  }
  if (measure != Measure::kStalls && samples_stalls(trace)) return only_stalls();
  if (only_in_graphs && measure == Measure::kStalls) {
    return {"graph", "they can't be sampled for a kernel inside a graph"};
  }
  if (only_in_graphs) {
    return {"graph",
            "only ever launched inside graphs, which an older gprof-collect did not measure; "
            "record it anew"};
  }
  return {"run-ended", "the run ended before it could be measured"};
}

const format::DeviceInfo& device_of(const Trace& trace, const ShapeStats& shape) {
  return trace.gpus[trace.configs[shape.configs.front()].gpu].info;
}

Reason no_dram_counters() {
  return {"no-dram-counters", "this GPU shares the host's memory, and has no counters for DRAM"};
}

std::vector<std::string> missing_counters(const Counters& counters, bool can_count_dram) {
  std::vector<std::string> names;
  if (!counters.achieved_occupancy) names.emplace_back("achieved occupancy");
  if (!counters.instructions) names.emplace_back("instructions");
  if (can_count_dram && !counters.dram_bytes()) names.emplace_back("DRAM bytes");
  return names;
}

Reason no_value_for(const Trace& trace, const std::vector<std::string>& names) {
  if (!trace.coverage.measurements) return not_in_file(trace, list_all(names));
  return {"no-value", "the GPU gave no valid value for " + list_all(names)};
}

Reason why_no_occupancy(const Trace& trace, const ShapeStats& shape) {
  const format::DeviceInfo& device = device_of(trace, shape);
  if (!trace.coverage.measurements && (!shape.resources || device.compute_major == 0)) {
    return not_in_file(trace);
  }
  if (shape.is_whole_graph()) return whole_graph();
  if (!shape.resources || device.compute_major == 0) {
    return {"damaged", "the description of the launch or of its GPU is missing from the trace"};
  }
  if (has_clusters(trace.configs[shape.configs.front()].launch)) {
    return {"clusters", "it runs in clusters, which can keep an SM from filling up"};
  }
  return {"unknown-architecture",
          fmt::format("this release can't work it out for this GPU (compute capability {}.{})",
                      device.compute_major, device.compute_minor)};
}

Reason why_no_duration(const Trace& trace, const ShapeStats& shape) {
  if (!trace.coverage.measurements) return not_in_file(trace);
  return {"no-timed-launch", shape.was_slowed
                                 ? "every launch was slowed by measuring or has invalid times"
                                 : "no launch of it ended with a time"};
}

std::optional<Reason> why_not_all_launches(const Trace& trace, const ShapeStats& shape) {
  constexpr double kNearlyAll = 0.9;
  if (shape.counts_vary) {
    return Reason{kCountsVary,
                  "its arguments change from launch to launch, and its counts with them; the "
                  "figures are those of one launch"};
  }
  const double share = share_of(shape.source_time, basis_of(shape).work().value_or(0)).value_or(1);
  if (share >= kNearlyAll || !shape.main_sample_share(trace)) return std::nullopt;
  return why_not(trace, shape, Measure::kSource);
}

void add_entries(const Trace& trace, const ShapeStats& shape, std::vector<NotMeasured>& entries) {
  const auto add = [&](Missing what, Reason reason) {
    entries.push_back({shape.shape, what, std::move(reason.code), std::move(reason.text)});
  };
  const bool is_integrated = device_of(trace, shape).integrated;
  if (!shape.counters) {
    add(Missing::kCounters, why_not(trace, shape, Measure::kCounters));
  } else if (shape.launches_work) {
    add(Missing::kAchieved,
        {"device-launches", "the kernels that it launches are in that figure too"});
  } else if (const auto missing = missing_counters(*shape.counters, !is_integrated);
             !missing.empty()) {
    add(Missing::kCounters, no_value_for(trace, missing));
  }
  if (shape.counters && is_integrated && !shape.counters->dram_bytes())
    add(Missing::kDram, no_dram_counters());
  if (!shape.source && !shape.summed_source) {
    add(Missing::kSource, why_not(trace, shape, Measure::kSource));
  } else if (const std::optional<Reason> reason = why_not_all_launches(trace, shape)) {
    add(Missing::kOtherLaunches, *reason);
  } else if (!shape.source) {
    add(Missing::kLaunchCounts,
        {"graph-summed",
         "several nodes of a graph were counted together, so only ratios are known"});
  }

  if (shape.source && !shape.source->is_whole(Access::kShared)) {
    add(Missing::kWavefronts,
        {"async-copies",
         "it was counted through the Sanitizer API, so what cp.async writes there is missing"});
  }

  if (shape.counters_atypical) {
    add(Missing::kLongLaunches,
        {"short-launch",
         "the counts are of a launch far shorter than those that take most of its time; record "
         "only those, with --delay or --capture-range"});
  }

  if (!shape.stalls && samples_stalls(trace)) {
    add(Missing::kStalls, why_not(trace, shape, Measure::kStalls));
  }

  std::vector<std::string> invalid;
  for (const auto& [name, value] : shape.metrics) {
    if (!value) invalid.push_back(name);
  }
  const format::Skip* skip = find_skip(trace, shape, Measure::kMetrics);
  // A replay reads all metrics or none.
  if (skip != nullptr && (shape.metrics.empty() || (!invalid.empty() && !trace.replay_time))) {
    add(Missing::kMetrics, {skip->code, skip->reason});
  } else if (!invalid.empty()) {
    add(Missing::kMetrics, no_value_for(trace, invalid));
  }

  if (trace.is_untimed()) {
    add(Missing::kDuration, only_addresses());
  } else if (!shape.timing.total) {
    add(Missing::kDuration, why_no_duration(trace, shape));
  }
  if (shape.source && shape.source->memory_only) {
    add(Missing::kBranches, {"mode-addresses",
                             "an addresses run sees lanes only at memory accesses and barriers, so "
                             "code without them can diverge unseen"});
  }
  if (!shape.occupancy) add(Missing::kOccupancy, why_no_occupancy(trace, shape));
}

std::string in_words(Missing what, bool has_some_counters) {
  return fmt::format("{}{}", what == Missing::kCounters && has_some_counters ? "some " : "",
                     kMissingNames[static_cast<std::size_t>(what)].words);
}

}  // namespace

std::string_view name_of(Missing what) {
  return kMissingNames[static_cast<std::size_t>(what)].key;
}

bool is_about_source(const NotMeasured& entry) {
  return entry.what == Missing::kSource ||
         (entry.what == Missing::kOtherLaunches && entry.code != kCountsVary);
}

std::vector<NotMeasured> not_measured(const Trace& trace, const std::vector<KernelStats>& kernels) {
  std::vector<NotMeasured> entries;
  for (const KernelStats& kernel : kernels) {
    for (const ShapeStats& shape : kernel.shapes) add_entries(trace, shape, entries);
  }
  return entries;
}

std::string why_no_verdict(const Trace& trace, const ShapeStats& shape) {
  if (collective_in(trace.kernels[trace.shapes[shape.shape].kernel].name))
    return "a collective is paced by its peers and the links to them";
  if (shape.is_rejected) return "it ran only in autotuning or warm-up";
  if (shape.verdict.replay_agrees == false) {
    return "no unit that was read on its real launches is near its peak, and the replay that read "
           "the others did other work";
  }
  if (!shape.counters) return why_not(trace, shape, Measure::kCounters).text;
  if (shape.counters_atypical)
    return "its counters are of a launch far shorter than those that take most of its time";
  if (device_of(trace, shape).integrated) return no_dram_counters().text;
  std::vector<std::string> missing;
  if (!shape.verdict.bandwidth) missing.emplace_back("DRAM bandwidth");
  if (!shape.verdict.peak_bandwidth) missing.emplace_back("the GPU's peak bandwidth");
  if (!shape.counters->issue_busy || !shape.counters->l1_busy) {
    missing.emplace_back("how busy the SMs were");
  } else {
    if (!shape.counters->l2_busy) missing.emplace_back("how busy L2 was");
    if (!shape.counters->tensor_busy) missing.emplace_back("how busy the tensor cores were");
    if (!shape.counters->fp64_busy) missing.emplace_back("how busy the FP64 pipe was");
  }
  if (!missing.empty()) return "the trace does not hold " + list_all(missing);
  return "no unit that was read is near its peak, and the others were not read: " +
         why_no_further_counters(trace, shape);
}

std::string why_no_further_counters(const Trace& trace, const ShapeStats& shape) {
  if (!shape.counters) return why_not(trace, shape, Measure::kCounters).text;
  if (!trace.coverage.measurements) return not_in_file(trace).text;
  if (!shape.counters->could_have_further()) return kOlderCollector;
  // Its other classes have reasons of their own, such as having run only in warm-up.
  const SourceSample* sample = main_source_sample(trace, shape);
  ShapeStats measured = shape;
  measured.configs = {sample != nullptr ? sample->launch.config : shape.configs.front()};
  return why_not(trace, measured, Measure::kFurther).text;
}

std::string why_no_operations(const Trace& trace, const ShapeStats& shape) {
  const SourceSample* sample = main_source_sample(trace, shape);
  if (sample == nullptr) return why_not(trace, shape, Measure::kSource).text;
  if (sample->counted_blocks != 0)
    return "it was too long to count instruction by instruction; raise --budget";
  if (sample->launch.method == format::kMethodPatched || sample->is_memory_only())
    return "it was counted through the Sanitizer API, which sees no arithmetic";
  if (shape.counters && shape.counters->could_have_further())
    return "some of its machine code could not be read";
  return kOlderCollector;
}

bool samples_stalls(const Trace& trace) {
  return has_mode(trace, "stalls");
}

std::vector<NotMeasuredGroup> group_by_reason(const Trace& trace,
                                              const std::vector<KernelStats>& kernels,
                                              const std::vector<NotMeasured>& entries) {
  std::set<Index> main_shapes;
  std::vector<Time> uncounted(trace.shapes.size());
  for (const KernelStats& kernel : kernels) {
    main_shapes.insert(kernel.main_shape().shape);
    for (const ShapeStats& shape : kernel.shapes) {
      uncounted[shape.shape] = basis_of(shape).work().value_or(0) - shape.source_time;
    }
  }

  std::set<Index> with_other_counters;
  for (const CounterSample& sample : trace.counter_samples) {
    if (trace.coverage.measurements || sample.metrics.empty()) continue;
    with_other_counters.insert(trace.configs[sample.launch.config].shape);
  }

  Numbering<std::string> positions;
  std::vector<NotMeasuredGroup> groups;
  for (auto entry = entries.begin(); entry != entries.end();) {
    const NotMeasured& first = *entry;
    std::vector<std::string> whats;
    Time time = 0;
    for (; entry != entries.end() && entry->shape == first.shape && entry->reason == first.reason;
         ++entry) {
      whats.push_back(in_words(entry->what, with_other_counters.contains(entry->shape)));
      if (is_about_source(*entry)) time = uncounted[entry->shape];
    }
    const std::string what = list_all(whats);
    const Index position = positions[fmt::format("{}: {}", what, first.reason)];
    if (position == groups.size()) groups.push_back({what, first.reason});
    NotMeasuredGroup& group = groups[position];
    const Index kernel = trace.shapes[first.shape].kernel;
    if (group.kernels.empty() || group.kernels.back() != kernel) group.kernels.push_back(kernel);
    if (main_shapes.contains(first.shape)) group.only_lesser_shapes = false;
    add_capped(group.uncounted_time, time);
  }
  return groups;
}

}  // namespace gprof::analyzer
