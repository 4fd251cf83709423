// Totals of everything but kernels.
#include "analyzer/present/tables/tables.h"
#include "analyzer/present/wording.h"

namespace gprof::analyzer {
namespace {

using TotalRow = RowOf<Total>;

Value time_of(const Tally& tally) {
  return tally.total;
}

Value time_of(const Total& total) {
  return Value(total.total).estimated(total.estimated > 0);
}

// `row.item` is a Tally.
template <class Row>
Columns<Row> tally_columns(std::string_view time_label = "time") {
  return {
      {"count", Unit::kCount, "count", "How many there were.", GPROF_CELL(row.item.count)},
      {"total_ns", Unit::kDuration, time_label, "The sum of their durations.",
       GPROF_CELL(time_of(row.item))},
  };
}

Columns<TotalRow> named_totals(std::string_view key, std::string_view label) {
  return Columns<TotalRow>{
             {key, Unit::kText, label, "What they have in common.", GPROF_CELL(row.item.name)}} +
         tally_columns<TotalRow>();
}

Value amount_in(const Total& total, bool bytes) {
  if (total.amount_is_bytes != bytes) return Value::absent();
  return total.amount_known ? Value(total.amount) : Value();
}

Value rate_of(const Total& total) {
  if (!amount_in(total, true).is_known() || total.total.value_or(0) <= 0) return Value::absent();
  return 1e9 * static_cast<double>(total.timed_amount) / static_cast<double>(*total.total);
}

bool knows_work_of_ranges(const Trace& trace) {
  return trace.coverage.calls && trace.stated.range_totals.empty();
}

Columns<TotalRow> transfer_columns() {
  return named_totals("kind", "kind") +
         Columns<TotalRow>{
             {"bytes", Unit::kBytes, "amount", "Their size.",
              GPROF_CELL(amount_in(row.item, true))},
             {"bytes_per_second", Unit::kBytesPerSecond, "rate", "While they ran.",
              GPROF_CELL(rate_of(row.item)), Reach::kOnRequest},
         };
}

}  // namespace

Table copy_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns = transfer_columns();
  return table_of(columns, analysis.activity.copies, trace, analysis);
}

Table memset_record(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns = {
      {"kind", Unit::kText, "kind", "Always memset.", GPROF_CELL(row.item.name), Reach::kOnRequest},
      {"count", Unit::kCount, "count", "How many there were.",
       GPROF_CELL_IF(row.analysis.activity.lists_copies, row.item.count)},
      {"total_ns", Unit::kDuration, "time", "The sum of their durations.",
       GPROF_CELL_IF(row.analysis.activity.lists_copies,
                     row.item.count == 0 ? Value(Time{0}) : time_of(row.item))},
      {"bytes", Unit::kBytes, "amount", "Their size.",
       GPROF_CELL_IF(row.analysis.activity.lists_copies, amount_in(row.item, true))},
      {"bytes_per_second", Unit::kBytesPerSecond, "rate", "While they ran.",
       GPROF_CELL(rate_of(row.item)), Reach::kOnRequest},
  };
  return record_of(columns, {trace, analysis, analysis.activity.memsets});
}

Table unified_memory_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns =
      transfer_columns() + Columns<TotalRow>{{"faults", Unit::kCount, "faults", "Page faults.",
                                              GPROF_CELL(amount_in(row.item, false))}};
  return table_of(columns, analysis.activity.unified_memory, trace, analysis);
}

Table api_call_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns =
      named_totals("name", "call") +
      Columns<TotalRow>{{"failed", Unit::kCount, "failed", "How many returned an error.",
                         GPROF_CELL_IF(row.trace.coverage.call_results, row.item.failed)}};
  return table_of(columns, analysis.activity.api_calls, trace, analysis);
}

Table wait_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns = named_totals("kind", "waiting for");
  return table_of(columns, analysis.activity.syncs, trace, analysis);
}

Table overhead_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<TotalRow> columns = named_totals("kind", "kind");
  return table_of(columns, analysis.activity.overheads, trace, analysis);
}

Table range_table(const Trace& trace, const Analysis& analysis) {
  using Row = RowOf<RangeTotal>;
  static const Columns<Row> names = {
      {"name", Unit::kText, "name", "Its text.", GPROF_CELL(row.trace.texts[row.item.text])},
      {"domain", Unit::kText, "domain", "Its NVTX domain.",
       GPROF_CELL_IF(row.item.domain != 0, row.trace.texts[row.item.domain])},
      {"kind", Unit::kWord, "kind", "range or mark.",
       GPROF_CELL(row.item.is_mark ? "mark" : "range")},
      {"label", Unit::kText, "range", "Those three together.",
       GPROF_CELL(range_name(row.trace, row.item.domain, row.item.text) +
                  (row.item.is_mark ? " (mark)" : "")),
       Reach::kOnRequest},
  };
  static const Columns<Row> work = {
      {"gpu_ops", Unit::kCount, "GPU work", "Launches, copies and memsets begun inside it.",
       GPROF_CELL_IF(knows_work_of_ranges(row.trace), row.item.gpu_ops)},
      {"gpu_ns", Unit::kDuration, "GPU time", "Their time.",
       GPROF_CELL_IF(knows_work_of_ranges(row.trace),
                     Value(row.item.gpu_time).estimated(row.item.estimates > 0))},
      {"kernel_ns", Unit::kDuration, "kernels", "The kernels' part of that.",
       GPROF_CELL_IF(knows_work_of_ranges(row.trace),
                     Value(row.item.kernel_time).estimated(row.item.estimates > 0))},
      {"idle_ns", Unit::kDuration, "GPU idle", "While it was open.",
       GPROF_CELL_IF(knows_work_of_ranges(row.trace), row.item.idle_time)},
  };
  static const Columns<Row> columns = names + tally_columns<Row>("host time") + work;
  return table_of(columns, analysis.activity.ranges, trace, analysis);
}

Table outside_ranges_record(const Trace& /*trace*/, const Analysis& analysis) {
  static const Columns<OutsideRanges> columns = {
      {"gpu_ops", Unit::kCount, "GPU work", "Launches, copies and memsets.",
       GPROF_CELL(row.gpu_ops)},
      {"gpu_ns", Unit::kDuration, "GPU time", "Their time.",
       GPROF_CELL(Value(row.gpu_time).estimated(row.estimates > 0))},
      {"kernel_ns", Unit::kDuration, "kernels", "The kernels' part of that.",
       GPROF_CELL(Value(row.kernel_time).estimated(row.estimates > 0))},
  };
  const std::optional<OutsideRanges>& outside = analysis.activity.outside_ranges;
  return {columns, outside ? 1U : 0U, [&outside](std::size_t /*row*/) { return *outside; }};
}

}  // namespace gprof::analyzer
