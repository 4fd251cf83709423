#include "analyzer/present/tables/history_tables.h"

#include <array>

#include "analyzer/present/history_wording.h"
#include "analyzer/present/tables/host_tables.h"

namespace gprof::analyzer {
namespace {

using format::WindowCost;

constexpr std::array kWindowChangeKinds = {"busy", "idle", "kernel", "line-work", "line-idle"};

Time duration_from(std::uint64_t stored) {
  return static_cast<Time>(std::min<std::uint64_t>(stored, INT64_MAX));
}

const Columns<WindowCost>& window_kernel_columns() {
  static const Columns<WindowCost> columns = {
      {"label", Unit::kText, "kernel", "Its short name.", GPROF_CELL(row.name)},
      {"launches", Unit::kCount, "launches", "In the window.", GPROF_CELL(row.launches)},
      {"total_ns", Unit::kDuration, "total", "Their time.", GPROF_CELL(duration_from(row.gpu_ns))},
  };
  return columns;
}

const Columns<WindowCost>& window_line_columns() {
  static const Columns<WindowCost> columns = {
      {"file", Unit::kText, "file", "Its path.", GPROF_CELL(row.file)},
      {"line", Unit::kInteger, "line", "From 1.", GPROF_CELL_IF(row.line != 0, row.line)},
      {"function", Unit::kText, "function", "That it is in.", GPROF_CELL(row.name)},
      {"launches", Unit::kCount, "launches", "That it made.", GPROF_CELL(row.launches)},
      {"gpu_ns", Unit::kDuration, "GPU time", "Of its work.",
       GPROF_CELL(duration_from(row.gpu_ns))},
      {"idle_ns", Unit::kDuration, "GPU idle", "While it ran.",
       GPROF_CELL(duration_from(row.idle_ns))},
  };
  return columns;
}

}  // namespace

Table window_table(const Trace& /*trace*/, const Analysis& analysis) {
  static const Columns<WatchedWindow> columns = {
      {"start_ns", Unit::kMoment, "start", "When it opened.", GPROF_CELL(row.span.start)},
      {"recorded_ns", Unit::kDuration, "recorded", "Its length, less pauses.",
       GPROF_CELL_IF(row.shown.recorded_ns != 0, duration_from(row.shown.recorded_ns))},
      {"asked", Unit::kFlag, "asked", "Whether --now asked for it.", GPROF_CELL(row.asked)},
      {"is_whole", Unit::kFlag, "whole", "Whether its events are still in the trace.",
       GPROF_CELL(row.is_whole)},
      {"launches", Unit::kCount, "launches", "Of all processes.",
       GPROF_CELL_IF(row.shown.recorded_ns != 0, row.launches)},
      {"kernel_ns", Unit::kDuration, "kernel time", "Of all processes.",
       GPROF_CELL_IF(row.shown.recorded_ns != 0, row.kernel_time)},
      {"rank", Unit::kInteger, "rank", "The one that the rest is of: that whose GPU idles most.",
       GPROF_CELL_IF(row.shown.rank >= 0, row.shown.rank)},
      {"steps", Unit::kCount, "steps", "Steady ones.",
       GPROF_CELL_IF(row.has_steps(), row.shown.steps)},
      {"step_ns", Unit::kDuration, "step", "Their median.",
       GPROF_CELL_IF(row.has_steps(), duration_from(row.shown.step_ns))},
      {"busy_share", Unit::kShare, "GPU busy", "Of the steps or, without any, of the window.",
       GPROF_CELL(row.busy_share())},
      {"sm_clock_mhz", Unit::kCount, "MHz", "The SMs' mean clock, on the slowest GPU.",
       GPROF_CELL_IF(row.shown.sm_clock_mhz != 0, row.shown.sm_clock_mhz)},
      {"watts", Unit::kCount, "watts", "The GPUs' mean power, summed.",
       GPROF_CELL_IF(row.shown.power_mw != 0, (row.shown.power_mw + 500ULL) / 1000)},
      {"memory_bytes", Unit::kBytes, "memory", "The most that all processes used on a GPU.",
       GPROF_CELL_IF(row.shown.memory_bytes != 0, row.shown.memory_bytes)},
      {"kernels", Unit::kTable, list_of(window_kernel_columns()), "The costliest.",
       GPROF_CELL(table_of(window_kernel_columns(), row.shown.kernels))},
      {"host_lines", Unit::kTable, list_of(window_line_columns()),
       "The costliest, over the steps or, without any, the window.",
       GPROF_CELL(table_of(window_line_columns(), row.shown.lines))},
  };
  return table_of(columns, analysis.history.windows);
}

static Table window_change_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<WindowChange>> columns = {
      {"kind", Unit::kWord, "kind", "busy, idle, kernel, line-work or line-idle.",
       GPROF_CELL(kWindowChangeKinds[static_cast<std::size_t>(row.item.kind)])},
      {"message", Unit::kText, "in a mean step", "The same in words.",
       GPROF_CELL(describe(row.item))},
      {"kernel", Unit::kText, "kernel", "Its label.",
       GPROF_CELL_IF(!row.item.kernel.empty(), row.item.kernel)},
      {"host", Unit::kRecord, host_place_columns(), "The user's line.",
       GPROF_CELL(host_place_record(row.trace, row.item.place))},
      {"fast_ns", Unit::kDuration, "fastest window", "In a mean step, if its summary lists it.",
       GPROF_CELL(row.item.fast)},
      {"slow_ns", Unit::kDuration, "slowest window", "In a mean step.", GPROF_CELL(row.item.slow)},
  };
  static const std::vector<WindowChange> none;
  const std::optional<WindowContrast>& contrast = analysis.history.contrast;
  return table_of(columns, contrast ? contrast->changes : none, trace, analysis);
}

Grid window_change_grid(const Trace& trace, const Analysis& analysis) {
  constexpr std::size_t kChangesListed = 10;
  Grid grid = grid_of(window_change_table(trace, analysis).only({"message", "fast_ns", "slow_ns"}),
                      kChangesListed);
  grid.unknown = "little";
  grid.has_names = false;
  return grid;
}

Table window_contrast_record(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<WindowContrast>> columns = {
      {"fast", Unit::kInteger, "", "The fastest, as a position in windows.",
       GPROF_CELL(row.item.fast)},
      {"slow", Unit::kInteger, "", "The slowest that runs the same loop.",
       GPROF_CELL(row.item.slow)},
      {"changes", Unit::kTable, window_change_table(Trace(), Analysis()).columns(),
       "What a step has more of; empty if the two are within 5%.",
       GPROF_CELL(window_change_table(row.trace, row.analysis))},
  };
  return {columns, analysis.history.contrast ? 1U : 0U, [&](std::size_t /*row*/) {
            return RowOf<WindowContrast>{trace, analysis, *analysis.history.contrast};
          }};
}

}  // namespace gprof::analyzer
