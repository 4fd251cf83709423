// Kernels and their shapes. docs/metrics.md defines each figure.
#include "analyzer/model/counters.h"
#include "analyzer/present/explain.h"
#include "analyzer/present/tables/roofline_tables.h"
#include "analyzer/present/tables/shared_columns.h"
#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/not_measured.h"
#include "analyzer/stats/statistics.h"
#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

// The launches of one shape, or those of a kernel with the counts of its costliest shape.
struct LaunchesRow {
  const Trace& trace;
  const Timing& timing;
  const ShapeStats& shape;
  const KernelStats* stats = nullptr;  // these three are only for a kernel
  std::optional<double> share;
  Time busy = 0;
  mutable std::optional<Arithmetic> known_arithmetic;

  [[nodiscard]] const Arithmetic& arithmetic() const {
    if (!known_arithmetic) known_arithmetic = arithmetic_of(trace, shape);
    return *known_arithmetic;
  }
  [[nodiscard]] const Shape& launched() const { return trace.shapes[shape.shape]; }
  [[nodiscard]] const Kernel& kernel() const { return trace.kernels[launched().kernel]; }
  [[nodiscard]] const Timing& judged() const {
    return stats != nullptr ? stats->judged : shape.judged;
  }
  [[nodiscard]] const KnownResources& resources() const { return shape.known_resources; }
  [[nodiscard]] const SourceSample* sample() const { return main_source_sample(trace, shape); }
  [[nodiscard]] bool has_limits() const {
    return shape.occupancy && shape.occupancy->blocks_per_sm > 0;
  }
  [[nodiscard]] bool has(Access access) const {
    return shape.source && shape.source->is_whole(access);
  }
  [[nodiscard]] const Traffic& traffic(Access access) const {
    return shape.source->traffic(access);
  }
  [[nodiscard]] Value efficiency(Access access) const {
    return has(access) && traffic(access).actual == 0 ? Value::nothing() : shape.efficiency(access);
  }
  [[nodiscard]] std::optional<double> share_with(Time ShapeStats::*measured) const {
    return stats != nullptr
               ? share_of(stats->time_with(measured), basis_of(*stats).work().value_or(0))
               : share_of(shape.*measured, basis_of(shape).work().value_or(0));
  }
};

using NamedNumber = std::pair<std::string, std::optional<double>>;

Columns<NamedNumber> map_columns(Unit unit) {
  return {{"name", Unit::kText, "name", "What was measured.", GPROF_CELL(row.first)},
          {"value", unit, "value", "Its value.", GPROF_CELL(row.second)}};
}

Table map_of(const Columns<NamedNumber>& columns, const std::vector<NamedNumber>& entries) {
  return {columns, entries.size(), [entries](std::size_t row) { return entries[row]; }};
}

std::vector<NamedNumber> busy_shares(const Verdict& verdict) {
  std::vector<NamedNumber> shares;
  shares.reserve(kGpuUnits.size());
  for (const GpuUnit unit : kGpuUnits) shares.emplace_back(name_of(unit), verdict.busy_share(unit));
  return shares;
}

std::vector<Value> limiter_names(const Occupancy& occupancy) {
  std::vector<Value> names;
  names.reserve(occupancy.limiters.size());
  for (const Limiter limiter : occupancy.limiters) names.emplace_back(name_of(limiter));
  return names;
}

Columns<LaunchesRow> timing_columns() {
  return {
      {"launches", Unit::kCount, "launches", "Every launch that the program made.",
       GPROF_CELL(row.timing.launches)},
      {"timed_launches", Unit::kCount, "timed", "Those with a true duration.",
       GPROF_CELL(row.timing.timed_launches)},
      {"estimated_launches", Unit::kCount, "estimated", "Those whose duration is an estimate.",
       GPROF_CELL(row.timing.estimated_launches)},
      {"graph_launches", Unit::kCount, "in graphs", "Those inside graphs.",
       GPROF_CELL(row.timing.graph_launches)},
      {"total_ns", Unit::kDuration, "recorded", "GPU time of all launches, as recorded.",
       GPROF_CELL(row.timing.total)},
      {"waiting_ns", Unit::kDuration, "waiting", "The part spent waiting for the kernel before.",
       GPROF_CELL_IF(row.timing.total && row.trace.coverage.waiting, row.timing.waiting)},
      {"median_ns", Unit::kDuration, "recorded median", "Of the timed launches, as recorded.",
       GPROF_CELL(row.timing.median)},
      {"min_ns", Unit::kDuration, "shortest", "Of the timed launches.", GPROF_CELL(row.timing.min)},
      {"max_ns", Unit::kDuration, "longest", "Of the timed launches.", GPROF_CELL(row.timing.max)},
      {"work_ns", Unit::kDuration, "total",
       "GPU time of all launches, without waiting for the kernel before. ~ marks a total that "
       "includes an estimate.",
       GPROF_CELL(Value(row.timing.work()).estimated(row.timing.estimated_launches > 0)),
       Reach::kOnRequest},
      {"work_median_ns", Unit::kDuration, "median", "The median duration of the timed launches.",
       GPROF_CELL(row.timing.work_median), Reach::kOnRequest},
  };
}

Columns<LaunchesRow> count_columns() {
  using enum Access;
  return {
      {"theoretical_occupancy", Unit::kShare, "theoretical occupancy",
       "The most that the block size, registers and shared memory allow.",
       GPROF_CELL_IF(row.shape.occupancy, row.shape.occupancy->share)},
      {"blocks_per_sm", Unit::kCount, "blocks an SM", "How many blocks fit on one SM.",
       GPROF_CELL_IF(row.has_limits(), row.shape.occupancy->blocks_per_sm)},
      {"occupancy_limiters", Unit::kTexts, "limited by", "What allows no further block.",
       GPROF_CELL_IF(row.has_limits(), limiter_names(*row.shape.occupancy))},
      {"achieved_occupancy", Unit::kShare, counter_label(format::kCounterAchievedOccupancy),
       "The share of an SM's warp slots that were in use.",
       GPROF_CELL(row.shape.achieved_occupancy()), Reach::kEverywhere},
      {"dram_read_bytes", Unit::kBytes, counter_label(format::kCounterDramReadBytes),
       "Read from device memory, in one launch.",
       GPROF_CELL_IF(row.shape.counters, row.shape.counters->dram_read_bytes)},
      {"dram_write_bytes", Unit::kBytes, counter_label(format::kCounterDramWriteBytes),
       "Written to device memory, in one launch.",
       GPROF_CELL_IF(row.shape.counters, row.shape.counters->dram_write_bytes)},
      {"instructions", Unit::kCount, counter_label(format::kCounterInstructions),
       "Executed by warps, in one launch.", GPROF_CELL(row.shape.instructions())},
      {"global_load_efficiency", Unit::kShare, "load efficiency",
       "Global loads: ideal sectors over actual sectors.", GPROF_CELL(row.efficiency(kLoad))},
      {"global_store_efficiency", Unit::kShare, "store efficiency",
       "Global stores: ideal sectors over actual sectors.", GPROF_CELL(row.efficiency(kStore))},
      {"shared_efficiency", Unit::kShare, "shared efficiency",
       "Shared memory: ideal wavefronts over actual ones.", GPROF_CELL(row.efficiency(kShared)),
       Reach::kOnRequest},
      {"global_load_sectors", Unit::kCount, "load sectors", "Of 32 bytes, in one launch.",
       GPROF_CELL_IF(row.has(kLoad), row.traffic(kLoad).actual)},
      {"global_load_ideal_sectors", Unit::kCount, "ideal", "The fewest that would do.",
       GPROF_CELL_IF(row.has(kLoad), row.traffic(kLoad).ideal)},
      {"global_store_sectors", Unit::kCount, "store sectors", "Of 32 bytes, in one launch.",
       GPROF_CELL_IF(row.has(kStore), row.traffic(kStore).actual)},
      {"global_store_ideal_sectors", Unit::kCount, "ideal", "The fewest that would do.",
       GPROF_CELL_IF(row.has(kStore), row.traffic(kStore).ideal)},
      {"global_atomic_sectors", Unit::kCount, "atomic sectors", "Of 32 bytes, in one launch.",
       GPROF_CELL_IF(row.has(kAtomic), row.traffic(kAtomic).actual)},
      {"global_atomic_ideal_sectors", Unit::kCount, "ideal", "The fewest that would do.",
       GPROF_CELL_IF(row.has(kAtomic), row.traffic(kAtomic).ideal)},
      {"shared_wavefronts", Unit::kCount, "wavefronts", "Of shared memory, in one launch.",
       GPROF_CELL_IF(row.has(kShared), row.traffic(kShared).actual)},
      {"shared_ideal_wavefronts", Unit::kCount, "ideal", "The fewest that would do.",
       GPROF_CELL_IF(row.has(kShared), row.traffic(kShared).ideal)},
      {"shared_bank_conflicts", Unit::kCount, "bank conflicts",
       "Shared-memory wavefronts beyond the ideal, in one launch.",
       GPROF_CELL_IF(row.has(kShared) && row.traffic(kShared).has_known_excess(),
                     row.traffic(kShared).excess())},
      {"branches", Unit::kCount, "branches", "Executed by warps, in one launch.",
       GPROF_CELL_IF(row.shape.source, row.shape.source->known(&SourceCounts::branches))},
      {"divergent_branches", Unit::kCount, "divergent branches",
       "Branches at which a warp split, in one launch.",
       GPROF_CELL_IF(row.shape.source, row.shape.source->known(&SourceCounts::divergent_branches))},
      {"local_accesses", Unit::kCount, "local accesses", "To local memory, in one launch.",
       GPROF_CELL_IF(row.shape.source, row.shape.source->local_accesses)},
      {"active_lanes", Unit::kReal, "active lanes", "Of a warp's 32, on average.",
       GPROF_CELL(row.shape.active_lanes())},
  };
}

// A new figure goes at the end of these, since scripts may count the columns of the CSV.
Columns<LaunchesRow> measured_columns() {
  static const Columns<NamedNumber> metrics = map_columns(Unit::kReal);
  static const Columns<NamedNumber> shares = map_columns(Unit::kShare);
  return {
      {"metrics", Unit::kMap, list_of(metrics), "Those asked for with --metrics, or imported.",
       GPROF_CELL(map_of(metrics, {row.shape.metrics.begin(), row.shape.metrics.end()}))},
      {"verdict", Unit::kWord, "verdict", "memory, compute, latency or too-little-work.",
       GPROF_CELL_IF(row.shape.verdict.bound, name_of(*row.shape.verdict.bound))},
      {"bound_by", Unit::kText, "bound by",
       "What limits it: a unit of the GPU, latency or too little work.",
       GPROF_CELL_IF(row.shape.verdict.bound, bound_in_words(row.shape.verdict)),
       Reach::kOnRequest},
      {"verdict_reason", Unit::kText, "why", "The verdict's grounds, or why there is none.",
       GPROF_CELL(describe_verdict(row.trace, row.shape))},
      {"dram_bytes_per_second", Unit::kBytesPerSecond, "DRAM bandwidth", "Read and written.",
       GPROF_CELL(row.shape.verdict.bandwidth)},
      {"peak_dram_bytes_per_second", Unit::kBytesPerSecond, "peak", "The most that the GPU has.",
       GPROF_CELL(row.shape.verdict.peak_bandwidth)},
      {"busy", Unit::kMap, list_of(shares), "How near each part of the GPU was to its peak.",
       GPROF_CELL(map_of(shares, busy_shares(row.shape.verdict)))},
      {"stalls", Unit::kRecord, stall_columns(), "What warps waited for.",
       GPROF_CELL_IF(row.shape.stalls, stall_record(row.trace, row.shape))},
      {"replayed_on", Unit::kText, "replayed on", "Which memory the replay had.",
       GPROF_CELL_IF(row.sample() && row.sample()->launch.replay,
                     row.sample()->launch.replay->memory)},
      {"counted_blocks", Unit::kCount, "counted blocks", "The counts are scaled up from so many.",
       GPROF_CELL_IF(row.sample() && row.sample()->counted_blocks != 0,
                     row.sample()->counted_blocks)},
      {"untraced_median_ns", Unit::kDuration, "untraced", "Where tracing is known to slow it.",
       GPROF_CELL(row.shape.untraced_median)},
      {"source_share", Unit::kShare, "with source counts", "The time that they speak for.",
       GPROF_CELL(row.share_with(&ShapeStats::source_time))},
      {"counters_share", Unit::kShare, "with counters", "The time that they speak for.",
       GPROF_CELL(row.share_with(&ShapeStats::counters_time))},
      {"judged_launches", Unit::kCount, "judged launches",
       "Without start-up, warm-up and autotuning.", GPROF_CELL(row.judged().launches)},
      {"judged_ns", Unit::kDuration, "judged", "Their GPU time, as recorded.",
       GPROF_CELL(row.judged().launches == 0 ? 0 : row.judged().total)},
      {"limit", Unit::kWord, "limit", "The unit behind a verdict of memory or compute.",
       GPROF_CELL_IF(row.shape.verdict.limit, name_of_limit(row.shape.verdict))},
  };
}

std::vector<NamedNumber> flops_by_precision(const Arithmetic& arithmetic) {
  std::vector<NamedNumber> all;
  all.reserve(arithmetic.precisions.size());
  for (const PrecisionUse& use : arithmetic.precisions) all.emplace_back(use.name, use.flops);
  return all;
}

Value mix_map(const Columns<NamedNumber>& columns, const std::optional<InstructionMix>& mix) {
  if (!mix) return {};
  std::vector<NamedNumber> all;
  all.reserve(mix->kinds.size());
  for (const InstructionShare& kind : mix->kinds) all.emplace_back(kind.name, kind.executed);
  return map_of(columns, all);
}

Value predicated_off_lanes(const std::optional<InstructionMix>& mix) {
  return mix ? Value(mix->predicated_off_lanes) : Value();
}

// docs/metrics.md defines these.
Columns<LaunchesRow> arithmetic_columns() {
  static const Columns<NamedNumber> amounts = map_columns(Unit::kReal);
  return {
      {"flops", Unit::kCount, "FLOPs", "In one launch. A fused multiply-add counts two.",
       GPROF_CELL_IF(row.arithmetic().flops, capped_count(*row.arithmetic().flops))},
      {"flops_per_second", Unit::kFlopsPerSecond, "FLOP/s", "Over that shape's median time.",
       GPROF_CELL(row.arithmetic().flops_per_second), Reach::kEverywhere},
      {"flops_reason", Unit::kText, "why no FLOPs", "Why they are not measured.",
       GPROF_CELL_IF(!row.arithmetic().flops, why_no_flops(row.trace, row.shape))},
      {"flops_by_precision", Unit::kMap, list_of(amounts), "The parts of flops.",
       GPROF_CELL(map_of(amounts, flops_by_precision(row.arithmetic())))},
      {"precision", Unit::kWord, "precision", "The one with the most FLOPs.",
       GPROF_CELL_IF(row.arithmetic().main, row.arithmetic().main->name)},
      {"peak_flops_per_second", Unit::kFlopsPerSecond, "peak", "The GPU's, in that precision.",
       GPROF_CELL_IF(row.arithmetic().main, row.arithmetic().main->peak)},
      {"arithmetic_intensity", Unit::kReal, "intensity", "FLOPs for each byte of DRAM.",
       GPROF_CELL(roofline_of(row.trace, row.shape, row.arithmetic())[0].intensity)},
      {"roofline", Unit::kTable, roofline_table({}).columns(), "DRAM, L2 and L1.",
       GPROF_CELL_IF(row.arithmetic().flops,
                     roofline_table(roofline_of(row.trace, row.shape, row.arithmetic())))},
      {"memory", Unit::kRecord, memory_record({}).columns(), "The traffic above DRAM.",
       GPROF_CELL_IF(row.shape.counters && row.shape.counters->could_have_further(),
                     memory_record(memory_traffic(row.shape)))},
      {"further_counters_reason", Unit::kText, "why not",
       "Why most of memory and some of busy are not measured.",
       GPROF_CELL_IF(!row.shape.counters || !row.shape.counters->further(format::kCounterLinkBusy),
                     why_no_further_counters(row.trace, row.shape))},
      {"instruction_mix", Unit::kMap, list_of(amounts), "Executed by warps, by kind.",
       GPROF_CELL(mix_map(amounts, instruction_mix(row.trace, row.shape)))},
      {"predicated_off_lanes", Unit::kReal, "predicated off", "Of the active lanes, on average.",
       GPROF_CELL(predicated_off_lanes(instruction_mix(row.trace, row.shape)))},
      {"live", Unit::kRecord, live_record({}).columns(),
       "From live counters, on its real launches.",
       GPROF_CELL_IF(row.shape.live, live_record(row.shape))},
  };
}

Columns<LaunchesRow> launches_columns(Reach dims) {
  return dims_columns<LaunchesRow>(dims) + timing_columns() + resource_columns<LaunchesRow>() +
         count_columns() + measured_columns() + arithmetic_columns();
}

Columns<LaunchesRow> kernel_columns() {
  static const Columns<SlowFirstLaunch> first_launch = {
      {"call_ns", Unit::kDuration, "call", "On the host.", GPROF_CELL(row.call)},
      {"loading_ns", Unit::kDuration, "loading", "The part spent loading code.",
       GPROF_CELL(row.loading)},
      {"later_call_ns", Unit::kDuration, "later calls", "Their median.",
       GPROF_CELL(row.later_call)},
  };
  const Columns<LaunchesRow> names = {
      {"name", Unit::kText, "name", "Demangled.", GPROF_CELL(row.kernel().name)},
      {"mangled_name", Unit::kText, "mangled name", "Its symbol.",
       GPROF_CELL_IF(!row.kernel().mangled_name.empty(), row.kernel().mangled_name)},
      {"label", Unit::kText, "kernel", "A short name, which no other kernel has.",
       GPROF_CELL(row.kernel().label)},
      {"share", Unit::kShare, "share", "Of all kernel time.", GPROF_CELL(row.share)},
      {"busy_ns", Unit::kDuration, "busy", "Its part of the time in which any kernel ran.",
       GPROF_CELL_IF(row.timing.total, row.busy)},
  };
  const Columns<LaunchesRow> parts = {
      {"slow_first_launch", Unit::kRecord, list_of(first_launch), "If it loaded or compiled code.",
       GPROF_CELL_IF(row.stats->slow_first_launch,
                     record_of(first_launch, *row.stats->slow_first_launch))},
      {"shapes", Unit::kTable, shape_table(Trace(), {}).columns(), "Each grid and block.",
       GPROF_CELL(shape_table(row.trace, row.stats->shapes))},
  };
  return names + launches_columns(Reach::kOnRequest) + parts;
}

Table kernel_rows(const Trace& trace, const Analysis& analysis,
                  const std::vector<KernelStats>& kernels,
                  const std::function<KernelTimes(Index kernel)>& times) {
  static const Columns<LaunchesRow> columns = kernel_columns();
  return {columns, kernels.size(), [&trace, &analysis, &kernels, times](std::size_t row) {
            const KernelStats& stats = kernels[row];
            const auto [timing, share] =
                times ? times(stats.kernel) : KernelTimes(&stats.timing, stats.share);
            const Time busy = analysis.times.by_kernel[stats.kernel];
            return LaunchesRow{trace, *timing, stats.main_shape(), &stats, share, busy};
          }};
}

}  // namespace

Table kernel_table(const Trace& trace, const Analysis& analysis) {
  return kernel_rows(trace, analysis, analysis.kernels, nullptr);
}

Table kernel_table_within(const Trace& trace, const Analysis& analysis,
                          const std::function<KernelTimes(Index kernel)>& times) {
  return kernel_rows(trace, analysis, analysis.kernels, times);
}

Table kernel_table_of(const Trace& trace, const Analysis& analysis,
                      const std::vector<KernelStats>& kernels) {
  return kernel_rows(trace, analysis, kernels, nullptr);
}

Table shape_table(const Trace& trace, std::span<const ShapeStats> shapes) {
  static const Columns<LaunchesRow> columns = launches_columns(Reach::kData);
  return {columns, shapes.size(), [&trace, shapes](std::size_t row) {
            return LaunchesRow{trace, shapes[row].timing, shapes[row]};
          }};
}

}  // namespace gprof::analyzer
