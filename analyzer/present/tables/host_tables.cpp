#include "analyzer/present/tables/host_tables.h"

#include "analyzer/stats/host/place_wording.h"

namespace gprof::analyzer {
namespace {

struct HostPlaceRow {
  const Trace& trace;
  const HostPlace& place;
};

struct HostLineRow : HostPlaceRow {
  const Analysis& analysis;
  const HostLine& line;

  [[nodiscard]] bool has_stacks() const { return analysis.host.kernel_time.has_value(); }
  [[nodiscard]] bool has_idle() const { return analysis.times.has_idle_times; }
  [[nodiscard]] bool has_steps() const { return analysis.steps.count > 0; }
};

Value gpu_time_in(const LineCosts& costs) {
  return Value(costs.gpu).estimated(costs.estimates > 0);
}

template <class Row>
const Columns<Row>& columns_of_a_place() {
  static const Columns<Row> columns = {
      {"file", Unit::kText, "file", "The source file or, without line information, the binary.",
       GPROF_CELL(row.place.file)},
      {"line", Unit::kInteger, "line", "In that file.",
       GPROF_CELL_IF(row.place.line != 0, row.place.line)},
      {"function", Unit::kText, "function", "The one that holds the line.",
       GPROF_CELL_IF(!row.place.function.empty(), row.place.function)},
      {"source", Unit::kText, "source", "The line's text.",
       GPROF_CELL(quote_of(row.trace, row.place))},
  };
  return columns;
}

}  // namespace

Table host_line_table(const Trace& trace, const Analysis& analysis) {
  constexpr Unit kTime = Unit::kDuration;
  static const Columns<HostLineRow> costs = {
      {"launches", Unit::kCount, "launches", "Of kernels.",
       GPROF_CELL_IF(row.has_stacks(), row.line.all.launches)},
      {"gpu_ns", kTime, "GPU time", "Of its kernels, copies and memsets.",
       GPROF_CELL_IF(row.has_stacks(), gpu_time_in(row.line.all))},
      {"wait_ns", kTime, "host waits", "How long it waited for the GPU.",
       GPROF_CELL_IF(row.has_stacks(), row.line.all.wait)},
      {"idle_ns", kTime, "GPU idle", "How long the GPU waited for it.",
       GPROF_CELL_IF(row.has_idle(), row.line.all.idle)},
      {"operator", Unit::kText, "operator", "The one with most of its GPU time.",
       GPROF_CELL_IF(!row.line.operation.empty(), row.line.operation)},
      {"idle_cause", Unit::kWord, "idle cause", "That of most of its idle time.",
       GPROF_CELL_IF(row.line.idle_cause, name_of(*row.line.idle_cause))},
      {"steady_launches", Unit::kCount, "launches", "The part in the steady steps.",
       GPROF_CELL_IF(row.has_steps() && row.has_stacks(), row.line.steady.launches)},
      {"steady_gpu_ns", kTime, "GPU time", "The part in the steady steps.",
       GPROF_CELL_IF(row.has_steps() && row.has_stacks(), gpu_time_in(row.line.steady))},
      {"steady_wait_ns", kTime, "host waits", "The part in the steady steps.",
       GPROF_CELL_IF(row.has_steps() && row.has_stacks(), row.line.steady.wait)},
      {"steady_idle_ns", kTime, "GPU idle", "The part in the steady steps.",
       GPROF_CELL_IF(row.has_steps() && row.has_idle(), row.line.steady.idle)},
  };
  static const Columns<HostLineRow> columns = columns_of_a_place<HostLineRow>() + costs;
  return {columns, analysis.host.lines.size(), [&](std::size_t position) {
            const HostLine& line = analysis.host.lines[position];
            return HostLineRow{{trace, line.place}, analysis, line};
          }};
}

ColumnList host_place_columns() {
  return list_of(columns_of_a_place<HostPlaceRow>());
}

Value host_place_record(const Trace& trace, const std::optional<HostPlace>& place) {
  return place ? Value(record_of(columns_of_a_place<HostPlaceRow>(), {trace, *place})) : Value();
}

Table host_place_table(const Trace& trace, const std::vector<HostPlace>& places) {
  return table_of(columns_of_a_place<HostPlaceRow>(), places, trace);
}

}  // namespace gprof::analyzer
