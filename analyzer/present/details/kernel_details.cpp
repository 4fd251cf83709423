#include "analyzer/present/details/kernel_details.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/present/details/kernel_depth.h"
#include "analyzer/present/explain.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// "50%, limited by registers (4 blocks an SM)"
std::string describe_occupancy(const Occupancy& occupancy) {
  if (occupancy.blocks_per_sm == 0) return format_share(occupancy.share);
  std::vector<std::string> limiters;
  for (const Limiter limiter : occupancy.limiters) {
    limiters.emplace_back(name_of(limiter));
    std::ranges::replace(limiters.back(), '-', ' ');
  }
  return fmt::format("{}{} ({} an SM)", format_share(occupancy.share),
                     occupancy.share < 1 ? ", limited by " + list_all(limiters) : "",
                     counted(occupancy.blocks_per_sm, "block"));
}

std::string describe_traffic(const Traffic& traffic) {
  if (traffic.actual == 0) return "none";
  if (!traffic.efficiency()) {
    return fmt::format("{}; efficiency not measured", counted(traffic.actual, "sector"));
  }
  return fmt::format("{} efficient ({}, ideal {})", format_share(*traffic.efficiency()),
                     counted(traffic.judged, "sector"), format_count(traffic.ideal));
}

void add_resource_details(const KnownResources& used, std::vector<Detail>& details) {
  if (used.registers_per_thread) {
    details.push_back({"each thread", counted(*used.registers_per_thread, "register")});
    if (used.local_bytes_per_thread) {
      details.back().value +=
          fmt::format(", {} of local memory", format_bytes(*used.local_bytes_per_thread));
    }
  }
  if (used.shared_sum) details.push_back({"shared memory", format_bytes(*used.shared_sum)});
  if (!used.static_shared_bytes && !used.dynamic_shared_bytes) return;
  const auto describe = [](std::optional<std::uint32_t> bytes, const char* kind) {
    return bytes ? fmt::format("{} {}", format_bytes(*bytes), kind)
                 : fmt::format("{} {}", kind, kNotMeasured);
  };
  details.push_back(
      {"shared memory", fmt::format("{}, {}", describe(used.static_shared_bytes, "static"),
                                    describe(used.dynamic_shared_bytes, "dynamic"))});
}

void add_source_details(const SourceCounts& counts, std::vector<Detail>& details) {
  details.push_back({"global loads", describe_traffic(counts.traffic(Access::kLoad))});
  details.push_back({"global stores", describe_traffic(counts.traffic(Access::kStore))});
  if (counts.traffic(Access::kAtomic).actual > 0) {
    details.push_back({"global atomics", describe_traffic(counts.traffic(Access::kAtomic))});
  }
  if (!counts.is_whole(Access::kShared)) {
    details.push_back({"bank conflicts", "not measured in full: cp.async is left out"});
  } else if (const Traffic& shared = counts.traffic(Access::kShared); shared.ideal > 0) {
    details.push_back(
        {"bank conflicts",
         fmt::format("{} ({}, ideal {})", format_count(shared.excess()),
                     counted(shared.judged, "wavefront"), format_count(shared.ideal))});
  } else if (shared.actual > 0) {
    details.push_back({"bank conflicts", "not measured: the GPU gave no ideal count"});
  }
  if (counts.local_accesses > 0)
    details.push_back({"local accesses", format_count(counts.local_accesses)});
  details.push_back(
      {"branches", counts.memory_only
                       ? std::string(kNotMeasured)
                       : fmt::format("{}, {} divergent", format_count(counts.branches),
                                     format_count(counts.divergent_branches))});
}

void add_summed_details(const SourceCounts& sums, std::vector<Detail>& details) {
  const auto describe = [&](Access access) -> std::string {
    const Traffic& traffic = sums.traffic(access);
    if (traffic.actual == 0) return "none";
    return format_or(traffic.efficiency(),
                     [](double share) { return format_share(share) + " efficient"; });
  };
  details.push_back({"global loads", describe(Access::kLoad)});
  details.push_back({"global stores", describe(Access::kStore)});
  details.push_back({"shared accesses", describe(Access::kShared)});
  details.push_back({"per-launch counts", "not measured: summed over several nodes of a graph"});
}

void add_live_details(const ShapeStats& shape, std::vector<Detail>& details) {
  if (!shape.verdict.is_live) return;
  const LiveTotal& live = *shape.live;
  std::string text = live.launches < 1
                         ? format_duration(rounded_time(live.time)) + " of its real launches"
                         : counted(capped_count(live.launches), "real launch", "real launches");
  if (const std::optional<double> bandwidth = live.dram_bandwidth()) {
    text +=
        fmt::format("; {} of DRAM a launch", format_bytes(capped_count(live.bytes_at(*bandwidth))));
  }
  if (shape.verdict.replay_agrees == false) text += ". Its replay did other work than those";
  details.push_back({"judged on", text});
}

// Only what limits how far the figures can be taken.
void add_replay_details(const Trace& trace, const ShapeStats& shape, std::vector<Detail>& details) {
  if (shape.untraced_median) {
    details.push_back({"untraced", format_duration(*shape.untraced_median) +
                                       "; tracing adds to each of its many blocks"});
  }
  if (const std::string launches = describe_counted_launches(trace, shape); !launches.empty()) {
    details.push_back({"counted on", launches});
  }
  const SourceSample* sample = main_source_sample(trace, shape);
  if (sample == nullptr || !sample->launch.replay) return;
  if (const std::string& memory = sample->launch.replay->memory; memory != format::kMemoryBefore) {
    details.push_back({"replayed on", memory == format::kMemoryPart
                                          ? "a part of its memory; it took as long"
                                          : "its memory at another moment; it took as long"});
  }
  if (sample->counted_blocks != 0) {
    details.push_back({"counted in", describe_counted_blocks(trace, *sample) + ", and scaled up"});
  }
}

}  // namespace

std::string describe_counted_launches(const Trace& trace, const ShapeStats& shape) {
  constexpr double kAll = 0.995;
  const double share = shape.main_sample_share(trace).value_or(1);
  if (share >= kAll) return {};
  return "a launch like those that take " + format_share(share) + " of its time" +
         (shape.source ? "" : "; too little to stand for the others");
}

std::vector<Detail> timing_details(const Timing& timing) {
  std::string launches = format_count(timing.launches);
  if (timing.timed_launches < timing.launches) {
    launches += fmt::format(", {} timed", format_count(timing.timed_launches));
  }
  if (timing.graph_launches > 0) {
    launches += fmt::format(", {} in graphs", format_count(timing.graph_launches));
  }
  Timing as_recorded = timing;
  as_recorded.waiting = 0;
  std::string time = format_total(as_recorded);
  if (timing.median && timing.launches > 1) {
    time += fmt::format(" in all; median {}, from {} to {}", format_duration(*timing.median),
                        format_duration(*timing.min), format_duration(*timing.max));
  } else if (timing.min && timing.launches > 1) {
    time += fmt::format(" in all; from {} to {}", format_duration(*timing.min),
                        format_duration(*timing.max));
  }
  std::vector<Detail> details = {{"launches", launches}, {"time", time}};
  if (timing.waiting > 0) {
    details.push_back(
        {"waiting", format_duration(timing.waiting) + " of that, for the kernel before it"});
  }
  return details;
}

std::vector<Detail> first_launch_details(const KernelStats& kernel) {
  if (!kernel.slow_first_launch) return {};
  const SlowFirstLaunch& first = *kernel.slow_first_launch;
  std::string text = fmt::format("{} on the host, {} of it loading code",
                                 format_duration(first.call), format_duration(first.loading));
  if (first.later_call) text += "; later ones " + format_duration(*first.later_call);
  return {{"first launch", text}};
}

std::vector<Detail> shape_details(const Trace& trace, const ShapeStats& shape) {
  std::vector<Detail> details;
  const Table figures = shape_table(trace, {&shape, 1})
                            .reaching(Reach::kEverywhere, {"achieved_occupancy", "dram_read_bytes",
                                                           "dram_write_bytes", "instructions"});
  const auto add_figures = [&](std::span<const Column* const> columns) {
    for (const Column* column : columns) {
      if (column->unit == Unit::kFlopsPerSecond) continue;  // it comes below, with its peak
      details.push_back(
          {std::string(column->label), to_words(figures.cell(0, *column), column->unit)});
    }
  };
  constexpr std::size_t kBeforeBandwidth = 3;
  add_live_details(shape, details);
  add_replay_details(trace, shape, details);
  add_resource_details(shape.known_resources, details);
  details.push_back({"theoretical occupancy", format_or(shape.occupancy, describe_occupancy)});
  add_figures(std::span(figures.columns()).first(kBeforeBandwidth));
  details.push_back({"DRAM bandwidth", describe_bandwidth(shape.verdict)});
  if (const std::string units = describe_units(shape.verdict); !units.empty()) {
    details.push_back({"busy, of peak", units});
  }
  add_figures(std::span(figures.columns()).subspan(kBeforeBandwidth));
  if (shape.source) {
    add_source_details(*shape.source, details);
  } else if (shape.summed_source) {
    add_summed_details(*shape.summed_source, details);
  } else {
    details.push_back({"source counts", std::string(kNotMeasured)});
  }
  if (const std::optional<double> lanes = shape.active_lanes()) {
    details.push_back({"active lanes", fmt::format("{:.1f} of 32", *lanes)});
  }
  for (Detail& detail : arithmetic_details(trace, shape)) details.push_back(std::move(detail));
  for (const auto& [name, value] : shape.metrics) {
    const MetricUnit unit = trace.unit_of(name);
    details.push_back(
        {safe_text(name), value ? format_metric_in(*value, unit) : std::string(kNotMeasured)});
  }
  return details;
}

}  // namespace gprof::analyzer
