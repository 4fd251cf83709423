#include "gui/compare/comparison_view.h"

#include <QBoxLayout>

#include "analyzer/compare/change_wording.h"
#include "analyzer/compare/write_comparison.h"
#include "analyzer/text/units.h"
#include "gui/charts/chart.h"
#include "gui/widgets/callout.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/pane.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {
namespace {

namespace compare = analyzer::compare;
using compare::Outcome;

CellTone tone_of(Outcome outcome) {
  if (outcome == Outcome::kRegression) return CellTone::kBad;
  return outcome == Outcome::kBetter ? CellTone::kGood : CellTone::kNormal;
}

// The row ends in its change, its noise and its outcome.
TextRow toned_row(const std::vector<analyzer::Cell>& cells, Outcome outcome) {
  TextRow row;
  for (const analyzer::Cell& cell : cells) {
    row.push_back({shown(cell.value.is_known() ? cell.words() : to_words(cell.value, cell.unit))});
  }
  row[row.size() - 3].tone = row.back().tone = tone_of(outcome);
  row[row.size() - 2].tone = CellTone::kMuted;
  return row;
}

struct TimePair {
  std::string name;
  std::array<std::optional<analyzer::Timing>, 2> runs;  // empty if that run lacks the kernel

  [[nodiscard]] std::optional<analyzer::Time> total(int run) const {
    return runs[run] ? runs[run]->work() : std::nullopt;
  }
};

ChartData side_by_side(const std::vector<TimePair>& pairs, const Theme& theme) {
  ChartData chart{.form = ChartData::Form::kRows, .title = "Kernel time, side by side"};
  if (pairs.empty()) return {.title = chart.title, .absence = "Neither run has a kernel."};
  chart.subtitle = "The plain sum of all launches";
  chart.legend = {{"before", theme.grey(0.35)}, {"after", theme.accent}};
  double longest = 0;
  for (const TimePair& pair : pairs) {
    const double row = chart.add_row(shown(pair.name));
    for (const int run : {0, 1}) {
      const auto& timing = pair.runs[run];
      const auto value = static_cast<double>(pair.total(run).value_or(0));
      if (timing && timing->estimated_launches > 0) {
        chart.subtitle = "The sum of all launches; ~ includes an estimate";
      }
      chart.bars.push_back({row + 0.1 + 0.41 * run, row + 0.49 + 0.41 * run, value,
                            chart.legend[run].second,
                            timing ? shown(analyzer::format_total(*timing)) : "not launched"});
      longest = std::max(longest, value);
    }
  }
  chart.x = duration_axis(longest);
  return chart;
}

}  // namespace

ComparisonView::ComparisonView()
    : card_(new Callout),
      verdict_(new LineLabel(LineLabel::Tone::kStrong)),
      alerts_(paragraph_label()),
      chart_(new Chart("Side by side")),
      totals_(new TextTable("Totals")),
      kernels_(new TextTable("Kernel times")),
      changes_(new TextTable("Changes", /*wide_column=*/1)) {
  auto* lines = new QVBoxLayout(card_);
  lines->setContentsMargins(0, 0, 0, 0);
  lines->setSpacing(3);
  lines->addWidget(verdict_);
  lines->addWidget(alerts_);
  kernels_->set_empty_text("Neither run has a kernel.");
  changes_->set_empty_text("No count and no finding changed.");

  auto* kernels = new Pane("Kernels", kernels_);
  kernels->add_remark("the median of one launch, unless marked");
  auto* tables = new Splitter("compare-tables", Qt::Vertical, totals_, kernels, 0.5);
  tables->fit_first();
  auto* upper = new Splitter("compare-times", Qt::Horizontal, framed(chart_), tables, 0.42);
  auto* whole = new Splitter("compare", Qt::Vertical, upper,
                             new Pane("Findings and counts that changed", changes_), 0.72);
  whole->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(8);
  layout->addWidget(card_);
  layout->addWidget(whole, 1);
}

void ComparisonView::show_comparison(const compare::Comparison& comparison) {
  const bool regressed = comparison.count(Outcome::kRegression) > 0;
  card_->set_severity(regressed ? std::optional(analyzer::Severity::kWarning) : std::nullopt);
  QString verdict = shown(compare::verdict_line(comparison));
  for (const compare::Change& total : comparison.totals) {
    if (total.figure->id != compare::kTotalTime.id || !total.known()) continue;
    verdict += ' ' + capitalised(compare::describe(total)) + '.';
  }
  verdict_->setText(verdict);
  QStringList alerts;
  for (const std::string& alert : comparison.alerts) alerts += shown(alert);
  alerts_->setText(alerts.join('\n'));
  alerts_->setVisible(!alerts.isEmpty());
  show_tables(comparison);
  show_changes(comparison);
  show_chart(comparison);
  for (Splitter* splitter : findChildren<Splitter*>()) splitter->share_out();
}

void ComparisonView::show_tables(const compare::Comparison& comparison) {
  std::vector<TextColumn> columns = {{"The run", true}, {"Before"}, {"After"},
                                     {"Change"},        {"Noise"},  {"Outcome", true}};
  std::vector<TextRow> rows;
  for (const compare::Change& total : comparison.totals) {
    if (!total.before && !total.after) continue;
    rows.push_back(toned_row(compare::row_of(total), total.limit ? total.outcome : Outcome::kSame));
  }
  totals_->set_empty_text(comparison.only_kernels ? "Only the kernels are compared."
                                                  : "Not measured: neither run was timed.");
  totals_->set(columns, std::exchange(rows, {}));

  columns[0].title = "Kernel";
  columns.insert(columns.begin() + 1, {"Launches"});
  for (const compare::KernelChange& kernel : comparison.kernels) {
    rows.push_back(toned_row(compare::row_of(kernel),
                             kernel.matched() ? kernel.time.outcome : Outcome::kSame));
  }
  kernels_->set(std::move(columns), std::move(rows));
}

void ComparisonView::show_changes(const compare::Comparison& comparison) {
  std::vector<TextRow> rows;
  const auto add = [&](const std::string& where, const std::string& what, CellTone tone,
                       const std::string& source = {}) {
    rows.push_back({{where.empty() ? "The whole run" : shown(where)},
                    {capitalised(what), tone},
                    {shown(source), CellTone::kMuted}});
  };
  std::size_t kept = 0;
  for (const compare::FindingChange& finding : comparison.findings) {
    if (finding.outcome == Outcome::kSame) {
      ++kept;
      continue;
    }
    const analyzer::Detail words = compare::describe(finding);
    add(words.name, words.value, tone_of(finding.outcome), finding.latest().quote);
  }
  for (const compare::KernelChange& kernel : comparison.kernels) {
    for (const compare::Change& change : kernel.counts) {
      add(kernel.latest().names.label, compare::describe_with_outcome(change),
          tone_of(change.outcome));
    }
  }
  if (kept > 0) add("", analyzer::counted(kept, "finding") + " in both runs", CellTone::kMuted);
  for (const analyzer::Detail& gap : compare::describe_gaps(comparison)) {
    add(gap.name, "not compared: " + gap.value, CellTone::kMuted);
  }
  changes_->set({{"Where", true}, {"What", true}, {"Source", true}}, std::move(rows));
}

void ComparisonView::show_chart(const compare::Comparison& comparison) {
  std::vector<TimePair> pairs;
  for (const compare::KernelChange& kernel : comparison.kernels) {
    TimePair& pair = pairs.emplace_back(TimePair{compare::label_of(kernel)});
    if (kernel.before != nullptr) pair.runs[0] = kernel.before->timing;
    if (kernel.after != nullptr) pair.runs[1] = kernel.after->timing;
  }
  std::ranges::stable_sort(pairs, std::greater(), [](const TimePair& pair) {
    return std::max(pair.total(0), pair.total(1));
  });
  chart_->show_data([pairs](const Theme& theme) { return side_by_side(pairs, theme); });
}

}  // namespace gprof::gui
