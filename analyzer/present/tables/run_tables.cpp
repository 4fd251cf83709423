// The run as a whole: who ran, where the time went, and the report that holds every table.
#include <fmt/format.h>

#include "analyzer/present/explain.h"
#include "analyzer/present/tables/history_tables.h"
#include "analyzer/present/tables/host_tables.h"
#include "analyzer/present/tables/kind_tables.h"
#include "analyzer/present/tables/step_tables.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/stats/statistics.h"

namespace gprof::analyzer {
namespace {

constexpr int kReportSchema = 1;

struct RunRow {
  const Trace& trace;
  const Analysis& analysis;
  const RunTimes& times = analysis.times;

  [[nodiscard]] bool is_whole() const { return trace.has_whole_run(); }
  // In another profiler's file, one GPU may start or end while others work.
  [[nodiscard]] bool has_edges() const {
    return is_whole() || (times.has_idle_times && times.used_gpus > 1);
  }
  [[nodiscard]] bool is_timed() const { return is_whole() || times.work.valid(); }
  [[nodiscard]] Time recorded_kernel_time() const {
    Time time = *analysis.kernel_time;
    add_capped(time, analysis.waiting_time);
    return time;
  }
  [[nodiscard]] std::optional<double> share_with(Time ShapeStats::*measured) const {
    return share_of(time_with(analysis.kernels, measured), judged_kernel_time(analysis.kernels));
  }
};

struct GpuRow : RunRow {
  const Gpu& gpu;
  const GpuUse& use;
  const std::vector<IdleTotal>& idle;
};

const Columns<IdleTotal>& idle_cause_columns() {
  static const Columns<IdleTotal> columns = {
      {"cause", Unit::kWord, "cause", "What the host was doing.", GPROF_CELL(name_of(row.cause))},
      {"count", Unit::kCount, "gaps", "How many gaps had that cause.", GPROF_CELL(row.gaps)},
      {"total_ns", Unit::kDuration, "time", "Their idle time.", GPROF_CELL(row.idle)},
  };
  return columns;
}

ColumnList columns_of(Table (*table)(const Trace&, const Analysis&)) {
  return table(Trace(), Analysis()).columns();
}

// A column of the report that holds another table.
template <Table (*kTable)(const Trace&, const Analysis&)>
ColumnOf<RunRow> nested(std::string_view key, std::string_view meaning, Unit unit = Unit::kTable) {
  return {key, unit, columns_of(kTable), meaning, GPROF_CELL(kTable(row.trace, row.analysis))};
}

}  // namespace

Table report_record(const Trace& trace, const Analysis& analysis) {
  static const Columns<RunRow> columns = {
      {"schema", Unit::kInteger, "", "Within one schema, keys are only added.",
       [](const RunRow&) { return Value(kReportSchema); }},
      {"complete", Unit::kFlag, "", "False if the trace was cut short or lost records.",
       GPROF_CELL(row.trace.complete())},
      {"losses", Unit::kTexts, "", "Why it is not complete.", GPROF_CELL(row.trace.losses)},
      {"invalid_times", Unit::kCount, "", "Records whose times can't be true.",
       GPROF_CELL(row.trace.invalid_times)},
      nested<notice_table>("notices", "What to know about the run as a whole."),
      {"imported_from", Unit::kText, "", "The kind of file, if it is another profiler's.",
       GPROF_CELL_IF(!row.trace.coverage.source.empty(), row.trace.coverage.source)},
      nested<launcher_table>("runs", "Each gprof-collect."),
      nested<process_table>("processes", "Each profiled process."),
      nested<gpu_table>("gpus", "Each GPU."),
      nested<time_record>("time", "Where the run's time went.", Unit::kRecord),
      nested<steps_record>("steps", "The steady steps of the main loop.", Unit::kRecord),
      nested<window_table>("windows",
                           "Each window of --mode watch. All else is of the whole ones."),
      nested<window_contrast_record>("window_contrast", "A slow window against a fast one.",
                                     Unit::kRecord),
      nested<idle_cause_table>("idle_causes", "Why the GPU was idle."),
      nested<idle_gap_table>("idle_gaps", "Each large idle gap."),
      nested<host_line_table>("host_lines", "The user's lines, the costliest first."),
      nested<collective_table>("collectives", "NCCL's collectives, by kind and size."),
      nested<rank_table>("ranks", "Each process and GPU that took part in any."),
      nested<clock_table>("clocks", "Each host's clock."),
      nested<kernel_table>("kernels", "Each kernel, with the counts of its costliest shape."),
      nested<kind_table>("kinds", "Kernel time, by the kind of work."),
      nested<memory_line_table>("memory_lines", "Device memory, by the line that allocated it."),
      nested<refusal_record>("out_of_memory", "The request that found the GPU's memory full.",
                             Unit::kRecord),
      nested<finding_table>("findings", "Warnings, then notes, each by the time at stake."),
      nested<not_measured_table>("not_measured", "What is unknown about each shape, and why."),
      nested<copy_table>("copies", "Copies, by kind."),
      nested<memset_record>("memsets", "All memsets.", Unit::kRecord),
      nested<unified_memory_table>("unified_memory", "Migrations and page faults, by kind."),
      nested<api_call_table>("api_calls", "The host's calls, by name."),
      nested<wait_table>("syncs", "The host's waits for the GPU, by kind."),
      nested<overhead_table>("overheads", "Loading code, and the profiler's own time."),
      nested<range_table>("nvtx", "NVTX ranges and marks, by name."),
      nested<outside_ranges_record>("nvtx_outside", "The GPU work in no range.", Unit::kRecord),
      {"nvtx_unclosed", Unit::kCount, "", "Ranges that had no end.",
       GPROF_CELL(row.analysis.activity.unclosed_ranges)},
      {"nvtx_unmatched", Unit::kCount, "", "Ends that had no range.",
       GPROF_CELL(row.trace.unmatched_range_ends)},
  };
  return record_of(columns, {trace, analysis});
}

Table notice_table(const Trace& /*trace*/, const Analysis& analysis) {
  static const Columns<format::Notice> columns = {
      {"code", Unit::kText, "code", "A stable name for it.", GPROF_CELL(row.code)},
      {"message", Unit::kText, "message", "The same in words.", GPROF_CELL(row.message)},
  };
  return table_of(columns, analysis.notices);
}

Table launcher_table(const Trace& trace, const Analysis& /*analysis*/) {
  static const Columns<Launcher> columns = {
      {"command", Unit::kTexts, "command", "The program and its arguments.",
       GPROF_CELL(row.info.command)},
      {"mode", Unit::kText, "mode", "As given to --mode.", GPROF_CELL(row.info.mode)},
      {"host", Unit::kText, "host", "Where it ran.", GPROF_CELL(row.info.host)},
      {"rank", Unit::kInteger, "rank", "In its job.",
       GPROF_CELL_IF(row.info.rank >= 0, row.info.rank)},
      {"exit_code", Unit::kInteger, "exit code", "The program's, if it exited.",
       GPROF_CELL_IF(row.end && row.end->signal == 0, row.end->exit_code)},
      {"signal", Unit::kInteger, "signal", "The one that ended the program.",
       GPROF_CELL_IF(row.end && row.end->signal != 0, row.end->signal)},
  };
  const std::size_t own = trace.launchers.size();
  return {columns, own + trace.joined_launchers.size(),
          [&trace, own](std::size_t row) -> const Launcher& {
            return row < own ? trace.launchers[row] : trace.joined_launchers[row - own];
          }};
}

Table process_table(const Trace& trace, const Analysis& /*analysis*/) {
  static const Columns<Process> columns = {
      {"label", Unit::kText, "process", "A short name.", GPROF_CELL(row.label)},
      {"name", Unit::kText, "name", "Its program's.", GPROF_CELL(row.info.name)},
      {"pid", Unit::kInteger, "pid", "Its id.", GPROF_CELL_IF(row.info.pid != 0, row.info.pid)},
      {"host", Unit::kText, "host", "Where it ran.", GPROF_CELL(row.info.host)},
      {"rank", Unit::kInteger, "rank", "In its job.",
       GPROF_CELL_IF(row.info.rank >= 0, row.info.rank)},
      {"finished", Unit::kFlag, "finished", "Whether it was recorded to its end.",
       GPROF_CELL(row.finished)},
  };
  return table_of(columns, trace.processes);
}

Table gpu_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<GpuRow> columns = {
      {"label", Unit::kText, "GPU", "A short name.", GPROF_CELL(row.gpu.label)},
      {"name", Unit::kText, "model", "Its model.",
       GPROF_CELL_IF(!row.gpu.info.name.empty(), row.gpu.info.name)},
      {"uuid", Unit::kText, "UUID", "As the driver gives it.",
       GPROF_CELL_IF(row.gpu.info.compute_major != 0, row.gpu.info.uuid)},
      {"host", Unit::kText, "host", "Where it is.", GPROF_CELL(row.gpu.host)},
      {"compute_capability", Unit::kWord, "compute capability", "Such as 9.0.",
       GPROF_CELL_IF(row.gpu.info.compute_major != 0,
                     fmt::format("{}.{}", row.gpu.info.compute_major, row.gpu.info.compute_minor))},
      {"busy_ns", Unit::kDuration, "busy", "While it had any work.",
       GPROF_CELL_IF(row.is_timed(), row.use.busy)},
      {"busy_share", Unit::kShare, "share", "Of the run.", GPROF_CELL(row.use.busy_share)},
      {"peak_memory_bytes", Unit::kBytes, "peak memory", "The most that was allocated on it.",
       GPROF_CELL(row.use.peak_memory_bytes)},
      {"idle_ns", Unit::kDuration, "idle", "Between its own first work and its last.",
       GPROF_CELL_IF(row.times.has_idle_times && row.use.work.valid(), row.use.between_work)},
      {"idle_causes", Unit::kTable, list_of(idle_cause_columns()), "Why it was idle.",
       GPROF_CELL(table_of(idle_cause_columns(), row.idle))},
      {"watts", Unit::kReal, "power",
       "Its mean. This and the rest are of the steady steps, if any.",
       GPROF_CELL(row.use.condition.watts)},
      {"sm_clock_mhz", Unit::kReal, "SM clock", "Its mean while the GPU was busy.",
       GPROF_CELL(row.use.condition.sm_clock_mhz)},
      {"max_celsius", Unit::kInteger, "temperature", "Its highest.",
       GPROF_CELL(row.use.condition.celsius)},
      {"throttled_share", Unit::kShare, "throttled",
       "Of its busy time: by heat or the power supply.",
       GPROF_CELL(
           share_of(row.use.condition.throttled.busy, row.use.condition.judged_busy.value_or(0)))},
      {"power_capped_share", Unit::kShare, "at its power limit", "Of its busy time.",
       GPROF_CELL(share_of(row.use.condition.power_capped.busy,
                           row.use.condition.judged_busy.value_or(0)))},
      {"tensor_share", Unit::kShare, "tensor cores", "At work, of its steady steps' whole time.",
       GPROF_CELL(row.use.condition.tensor_share)},
  };
  return {columns, trace.gpus.size(), [&](std::size_t gpu) {
            return GpuRow{{trace, analysis},
                          trace.gpus[gpu],
                          analysis.times.gpus[gpu],
                          analysis.idle.by_gpu[gpu]};
          }};
}

Table time_record(const Trace& trace, const Analysis& analysis) {
  constexpr Unit kTime = Unit::kDuration;
  static const Columns<RunRow> columns = {
      {"wall_ns", kTime, "wall time", "From the program's start to its end.",
       GPROF_CELL_IF(row.is_whole(), row.times.wall)},
      {"from_ns", Unit::kMoment, "from", "Where the stretch that was chosen begins.",
       GPROF_CELL_IF(row.trace.chosen, row.trace.chosen->start)},
      {"to_ns", Unit::kMoment, "to", "Where it ends.",
       GPROF_CELL_IF(row.trace.chosen, row.trace.chosen->end)},
      {"run_ns", kTime, "run", "That, less pauses and the time with recording off.",
       GPROF_CELL_IF(row.times.has_idle_times, row.times.run)},
      {"paused_ns", kTime, "paused", "The profiler held the program up.",
       GPROF_CELL_IF(row.is_whole(), row.times.paused)},
      {"not_captured_ns", kTime, "recording off", "Recording was off.",
       GPROF_CELL_IF(row.is_whole() || row.times.not_captured > 0, row.times.not_captured)},
      {"busy_ns", kTime, "busy",
       "The GPU had work. With several, this and its like are their means.",
       GPROF_CELL_IF(row.is_timed(), row.times.busy)},
      {"busy_share", Unit::kShare, "share", "Of the run.", GPROF_CELL(row.times.busy_share)},
      {"idle_ns", kTime, "idle", "The rest of the run.",
       GPROF_CELL_IF(row.times.has_idle_times, row.times.idle)},
      {"before_first_work_ns", kTime, "start-up", "Before the first GPU work.",
       GPROF_CELL_IF(row.has_edges(), row.times.before_first_work)},
      {"between_work_ns", kTime, "in gaps", "Idle between the first GPU work and the last.",
       GPROF_CELL_IF(row.times.has_idle_times, row.times.between_work)},
      {"after_last_work_ns", kTime, "ending", "After the last GPU work.",
       GPROF_CELL_IF(row.has_edges(), row.times.after_last_work)},
      {"in_kernels_ns", kTime, "in kernels", "Any kernel ran.",
       GPROF_CELL_IF(row.is_timed(), row.times.in_kernels)},
      {"in_copies_ns", kTime, "in copies", "A copy ran, and no kernel.",
       GPROF_CELL_IF(row.is_timed(), row.times.in_copies)},
      {"in_memsets_ns", kTime, "in memsets", "A memset ran, and nothing else.",
       GPROF_CELL_IF(row.is_timed(), row.times.in_memsets)},
      {"loading_ns", kTime, "loading code", "On the host, summed over threads.",
       GPROF_CELL_IF(row.is_whole(), row.times.loading)},
      {"kernel_ns", kTime, "kernels", "The sum of all launches, as recorded.",
       GPROF_CELL_IF(row.analysis.kernel_time, row.recorded_kernel_time())},
      {"waiting_ns", kTime, "waiting", "The part of that spent waiting for the kernel before.",
       GPROF_CELL_IF(row.analysis.kernel_time && row.trace.coverage.waiting,
                     row.analysis.waiting_time)},
      {"copy_ns", kTime, "copies", "The sum of all copies.",
       GPROF_CELL(row.analysis.activity.copy_time())},
      {"replay_ns", kTime, "replays", "How long measuring took afterwards.",
       GPROF_CELL(row.trace.replay_time)},
      {"source_share", Unit::kShare, "with source counts", "Of the kernel time that is judged.",
       GPROF_CELL(row.share_with(&ShapeStats::source_time))},
      {"counters_share", Unit::kShare, "with counters", "Of the kernel time that is judged.",
       GPROF_CELL(row.share_with(&ShapeStats::counters_time))},
  };
  return record_of(columns, {trace, analysis});
}

Table idle_cause_table(const Trace& /*trace*/, const Analysis& analysis) {
  return table_of(idle_cause_columns(), analysis.idle.by_cause);
}

Table idle_gap_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<IdleGap>> columns = {
      {"start_ns", Unit::kMoment, "start", "When it began.", GPROF_CELL(row.item.span.start)},
      {"end_ns", Unit::kMoment, "end", "When it ended.", GPROF_CELL(row.item.span.end)},
      {"idle_ns", Unit::kDuration, "idle", "Its length, less pauses.", GPROF_CELL(row.item.idle)},
      {"cause", Unit::kWord, "cause", "What the host was doing.",
       GPROF_CELL(name_of(row.item.cause))},
      {"explained_ns", Unit::kDuration, "explained", "The part that the cause covers.",
       GPROF_CELL(row.item.explained)},
      {"range", Unit::kText, "range",
       "The NVTX range that is the cause, or launched the next work.",
       GPROF_CELL_IF(row.item.range, row.trace.texts[row.item.range->text])},
      {"message", Unit::kText, "why", "The cause in words.",
       GPROF_CELL(describe_gap(row.trace, row.analysis, row.item))},
      {"gpu", Unit::kInteger, "GPU", "The idle GPU, as a position in gpus.",
       GPROF_CELL(row.item.gpu)},
      {"host", Unit::kRecord, host_place_columns(), "The user's line that ran or waited.",
       GPROF_CELL_IF(!row.item.is_before_host, host_place_record(row.trace, row.item.host))},
      {"worker", Unit::kRecord, host_place_columns(), "The hot line of those that it waited for.",
       GPROF_CELL(host_place_record(row.trace, row.item.worker))},
  };
  return table_of(columns, analysis.idle.large, trace, analysis);
}

}  // namespace gprof::analyzer
