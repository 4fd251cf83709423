// A comparison as tables. docs/guarding-speed.md lists these keys, which are only ever added to.
#include <algorithm>
#include <cmath>

#include "analyzer/compare/write_comparison.h"
#include "analyzer/present/tables/shared_columns.h"
#include "analyzer/report/layout.h"

namespace gprof::analyzer::compare {
namespace {

constexpr int kComparisonSchema = 1;

// Something about a kernel, or about the whole run.
template <class Item>
struct About {
  const Item& item;

  [[nodiscard]] const Kernel* kernel() const { return item.kernel; }
};

template <class Item>
Table table_about(const Columns<About<Item>>& columns, const std::vector<Item>& items) {
  return {columns, items.size(), [&items](std::size_t row) { return About<Item>{items[row]}; }};
}

// One run's own facts; it has no row if that run lacks the item.
template <class Item>
Table side_of(const Columns<Item>& columns, const Item* item) {
  return {columns, item != nullptr ? 1U : 0U,
          [item](std::size_t /*row*/) -> const Item& { return *item; }};
}

Value number_of(const Change& change, std::optional<double> value) {
  const Unit unit = change.figure->unit;
  if (!value || unit == Unit::kRatio || unit == Unit::kShare) return value;
  return std::llround(std::min(*value, 9e18));
}

const Columns<Change>& change_columns() {
  static const Columns<Change> columns = {
      {"figure", Unit::kWord, "", "What is compared.", GPROF_CELL(row.figure->id)},
      {"before", Unit::kReal, "", "In its unit.", GPROF_CELL(number_of(row, row.before))},
      {"after", Unit::kReal, "", "In its unit.", GPROF_CELL(number_of(row, row.after))},
      {"growth", Unit::kReal, "", "As a share of the old value.", GPROF_CELL(row.growth())},
      {"noise", Unit::kReal, "", "In its unit.", GPROF_CELL(number_of(row, row.noise))},
      {"basis", Unit::kWord, "", "Of a time.", GPROF_CELL_IF(row.basis, name_of(*row.basis))},
      {"limit", Unit::kText, "", "As it was given.", GPROF_CELL_IF(row.limit, row.limit->text)},
      {"outcome", Unit::kWord, "", "The judgement.", GPROF_CELL(name_of(row.outcome))},
  };
  return columns;
}

const Columns<KernelChange>& kernel_change_columns() {
  static const Columns<KernelSnapshot> side = {
      {"label", Unit::kText, "", "Its short name.", GPROF_CELL(row.names.label)},
      {"mangled_name", Unit::kText, "", "Its symbol.", GPROF_CELL(row.names.mangled_name)},
      {"launches", Unit::kCount, "", "All of them.", GPROF_CELL(row.timing.launches)},
      {"timed_launches", Unit::kCount, "", "Those timed.", GPROF_CELL(row.timing.timed_launches)},
      {"total_ns", Unit::kDuration, "", "As recorded.", GPROF_CELL(row.timing.total)},
      {"median_ns", Unit::kDuration, "", "As recorded.", GPROF_CELL(row.timing.median)},
  };
  static const Columns<KernelChange> columns = {
      {"name", Unit::kText, "", "Demangled.", GPROF_CELL(row.latest().names.name)},
      {"label", Unit::kText, "", "A short name.", GPROF_CELL(row.latest().names.label)},
      {"state", Unit::kWord, "", "kept, new or removed.",
       GPROF_CELL(row.matched()          ? "kept"
                  : row.after != nullptr ? "new"
                                         : "removed")},
      {"before", Unit::kRecord, list_of(side), "In that run.",
       GPROF_CELL(side_of(side, row.before))},
      {"after", Unit::kRecord, list_of(side), "In that run.", GPROF_CELL(side_of(side, row.after))},
      {"time", Unit::kRecord, list_of(change_columns()), "How its time changed.",
       GPROF_CELL(record_of(change_columns(), row.time))},
      {"counts", Unit::kTable, list_of(change_columns()), "Those that differ.",
       GPROF_CELL(table_of(change_columns(), row.counts))},
  };
  return columns;
}

Columns<About<FindingChange>> finding_change_columns() {
  using Row = About<FindingChange>;
  static const Columns<FindingSnapshot> side = {
      {"severity", Unit::kWord, "", "warning or note.", GPROF_CELL(name_of(row.severity))},
      {"file", Unit::kText, "", "The source file.", GPROF_CELL_IF(!row.file.empty(), row.file)},
      {"line", Unit::kInteger, "", "In that file.", GPROF_CELL_IF(!row.file.empty(), row.line)},
      {"source", Unit::kText, "", "Its text.", GPROF_CELL_IF(!row.quote.empty(), row.quote)},
      {"ratio", Unit::kRatio, "", "Actual over ideal.", GPROF_CELL(row.ratio)},
      {"title", Unit::kText, "", "The evidence in brief.", GPROF_CELL(row.title)},
  };
  const Columns<Row> rule = {
      {"rule", Unit::kWord, "", "The rule's name.", GPROF_CELL(row.item.latest().rule)}};
  const Columns<Row> change = {
      {"state", Unit::kWord, "", "kept, gained or lost.",
       GPROF_CELL(row.item.matched()          ? "kept"
                  : row.item.after != nullptr ? "gained"
                                              : "lost")},
      {"outcome", Unit::kWord, "", "The judgement.", GPROF_CELL(name_of(row.item.outcome))},
      {"remark", Unit::kText, "", "Why it is not judged, or unknown.",
       GPROF_CELL_IF(!row.item.remark.empty(), row.item.remark)},
      {"before", Unit::kRecord, list_of(side), "In that run.",
       GPROF_CELL(side_of(side, row.item.before))},
      {"after", Unit::kRecord, list_of(side), "In that run.",
       GPROF_CELL(side_of(side, row.item.after))},
  };
  return rule + kernel_name_columns<Row>() + change;
}

}  // namespace

Table comparison_record(const Comparison& comparison) {
  static const Columns<Snapshot> run = {
      {"path", Unit::kText, "", "As it was given.", GPROF_CELL(row.path)},
      {"complete", Unit::kFlag, "", "False if it lost records.", GPROF_CELL(row.losses.empty())},
      {"gpus", Unit::kTexts, "", "Their models.",
       GPROF_CELL(std::vector<Value>(row.gpu_models.begin(), row.gpu_models.end()))},
  };
  static const Columns<About<FindingChange>> findings = finding_change_columns();
  static const Columns<About<Gap>> gaps =
      kernel_name_columns<About<Gap>>() +
      Columns<About<Gap>>{{"what", Unit::kText, "", "In words.", GPROF_CELL(row.item.what)},
                          {"reason", Unit::kText, "", "In words.", GPROF_CELL(row.item.reason)}};
  static const Columns<Comparison> columns = {
      {"schema", Unit::kInteger, "", "Within one schema, keys are only added.",
       [](const Comparison&) { return Value(kComparisonSchema); }},
      {"verdict", Unit::kText, "", "In words.", GPROF_CELL(verdict_line(row))},
      {"regressions", Unit::kCount, "", "How many.", GPROF_CELL(row.count(Outcome::kRegression))},
      {"accepted", Unit::kCount, "", "How many.", GPROF_CELL(row.count(Outcome::kAccepted))},
      {"same_gpus", Unit::kFlag, "", "By model.", GPROF_CELL(row.same_gpus)},
      {"alerts", Unit::kTexts, "", "What to know first.", GPROF_CELL(row.alerts)},
      {"before", Unit::kRecord, list_of(run), "That run.",
       GPROF_CELL(side_of(run, row.runs.before))},
      {"after", Unit::kRecord, list_of(run), "That run.", GPROF_CELL(side_of(run, row.runs.after))},
      {"totals", Unit::kTable, list_of(change_columns()), "The figures of the whole run.",
       GPROF_CELL(table_of(change_columns(), row.totals))},
      {"kernels", Unit::kTable, list_of(kernel_change_columns()), "Those of either run.",
       GPROF_CELL(table_of(kernel_change_columns(), row.kernels))},
      {"findings", Unit::kTable, list_of(findings), "Those of either run.",
       GPROF_CELL(table_about(findings, row.findings))},
      {"not_compared", Unit::kTable, list_of(gaps), "What a check could not judge, and why.",
       GPROF_CELL(table_about(gaps, row.gaps))},
      {"unused_accepted_lines", Unit::kIntegers, "", "Those that match nothing.",
       GPROF_CELL(
           std::vector<Value>(row.unused_accepted_lines.begin(), row.unused_accepted_lines.end()))},
  };
  return side_of(columns, &comparison);
}

void write_json_comparison(const Comparison& comparison, std::ostream& out) {
  write_json(comparison_record(comparison), out);
}

}  // namespace gprof::analyzer::compare
