#include "gui/overview/overview_page.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QStackedWidget>
#include <QToolButton>

#include "analyzer/present/explain.h"
#include "analyzer/present/history_wording.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/present/tables/history_tables.h"
#include "analyzer/present/wording.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "gui/findings/finding_list.h"
#include "gui/kernels/kernel_table.h"
#include "gui/overview/history_chart.h"
#include "gui/overview/step_chart.h"
#include "gui/overview/time_breakdown.h"
#include "gui/ranks/ranks_pane.h"
#include "gui/source/line_table.h"
#include "gui/source/source_pane.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/pane.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {
namespace {

constexpr double kLeftShare = 0.5;

void follow_range(QLabel* label, const Selection& selection, const QString& without,
                  const QString& with) {
  const auto show = [=, &selection] { label->setText(selection.range() ? with : without); };
  QObject::connect(&selection, &Selection::range_changed, label, show);
  show();
}

// A click shows the largest gap of that cause on the timeline.
QWidget* idle_table(const Document& document, Selection& selection) {
  const analyzer::Analysis& analysis = document.analysis;
  const bool has_lines = std::ranges::any_of(
      analysis.idle.by_cause, [](const auto& total) { return total.host.has_value(); });
  std::vector<TextRow> rows;
  for (const analyzer::IdleTotal& total : analysis.idle.by_cause) {
    const auto share = analyzer::share_of(total.idle, analysis.times.run);
    rows.push_back({{capitalised(analyzer::cause_in_words(total.cause))},
                    {shown(analyzer::format_count(total.gaps))},
                    {shown(analyzer::format_duration(total.idle))},
                    {shown(analyzer::format_or(share, analyzer::format_share))}});
    if (!has_lines) continue;
    rows.back().push_back({total.host ? shown((total.is_before_host ? "before " : "") +
                                              analyzer::place_in_words(*total.host))
                                      : ""});
  }
  std::vector<TextColumn> columns = {{"Cause", true}, {"Gaps"}, {"Time"}, {"Of the run"}};
  if (has_lines) columns.push_back({"Mostly at", true});
  auto* table = new TextTable("Idle time");
  table->set(std::move(columns), std::move(rows));
  table->set_empty_text(analysis.times.work.valid()
                            ? "No gaps between the first GPU work and the last."
                            : "Not measured: no GPU work was timed.");
  if (!document.trace.has_true_starts()) {
    table->set_empty_text("Not measured: the file does not say when its work began.");
  }
  table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  QObject::connect(table, &Table::clicked, table, [&](const QModelIndex& index) {
    const auto gap = std::ranges::find(
        analysis.idle.large, analysis.idle.by_cause[index.row()].cause, &analyzer::IdleGap::cause);
    if (gap != analysis.idle.large.end() && document.has_ranks() &&
        gap->next.stream != analyzer::kNone) {
      emit selection.rank_wanted(analyzer::process_of(document.trace, gap->next));
    }
    emit selection.view_wanted(View::kTimeline);
    emit selection.span_wanted(gap != analysis.idle.large.end() ? gap->span : analysis.times.work);
  });
  return table;
}

QWidget* change_table(const Document& document) {
  const analyzer::Grid grid = analyzer::window_change_grid(document.trace, document.analysis);
  std::vector<TextRow> rows;
  for (const std::vector<analyzer::Cell>& cells : grid.rows) {
    TextRow& row = rows.emplace_back();
    for (const analyzer::Cell& cell : cells) row.push_back({shown(cell.words(grid.unknown))});
  }
  std::vector<TextColumn> columns;
  for (const std::string& heading : grid.headings)
    columns.push_back({shown(heading), columns.empty()});
  auto* table = new TextTable("What changed");
  table->set(std::move(columns), std::move(rows));
  table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  return table;
}

QWidget* top_kernels(const Document& document, Selection& selection) {
  auto* table = new KernelTable(document, selection);
  QObject::connect(table, &Table::doubleClicked, table,
                   [&selection] { emit selection.view_wanted(View::kKernels); });
  auto* pane = new Pane("Top kernels", table);
  const QString hint =
      document.analysis.kernels.empty() ? "" : "double-click for counters and plots";
  follow_range(pane->add_remark({}), selection, hint,
               document.is_partial() ? "in the range, " + document.scope() : hint);
  return pane;
}

struct Content {
  QString title;
  QWidget* widget;
  QString remark;
  QString remark_in_range;
};

// With several, the first is in front.
QWidget* pane_of(const std::vector<Content>& contents, const Selection& selection) {
  if (contents.size() == 1) {
    const Content& only = contents.front();
    auto* pane = new Pane(only.title, only.widget);
    follow_range(pane->add_remark({}), selection, only.remark, only.remark_in_range);
    return pane;
  }
  auto* pane = new TabbedPane;
  for (const Content& content : contents) pane->add_tab(content.title, content.widget);
  QLabel* label = pane->add_remark({});
  label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);  // or it reads as one more tab
  label->setContentsMargins(0, 0, 12, 0);
  const auto* tabs = pane->findChild<QStackedWidget*>();
  const auto show = [=, &selection] {
    const Content& content = contents[std::max(tabs->currentIndex(), 0)];
    label->setText(selection.range() ? content.remark_in_range : content.remark);
  };
  QObject::connect(&selection, &Selection::range_changed, label, show);
  QObject::connect(tabs, &QStackedWidget::currentChanged, label, show);
  show();
  return pane;
}

Content step_content(const Document& document, Selection& selection) {
  const analyzer::Steps& steps = document.analysis.steps;
  QString remark = "click a step to see it";
  if (steps.loops.size() > 1) {
    remark = shown("the columns are of " +
                   document.trace.processes[analyzer::slowest_loop(steps).process].label);
  }
  return {"Steps", framed(new StepChart(document, selection), 10), remark, "in the whole run"};
}

// These stay the whole run's whatever the range, and then say so.
QWidget* whole_run_times(const Document& document, Selection& selection) {
  const bool is_slowed = analyzer::has_slowed_launches(document.analysis.kernels);
  const Time gpus = document.analysis.times.used_gpus;
  const QString mean = gpus > 1 ? shown("mean of " + analyzer::counted(gpus, "GPU")) : "";
  const QString hint = QString(is_slowed ? "the run leaves out launches measured in place; " : "") +
                       (gpus > 1 ? mean + "; " : "") + "overlap counts once";
  const QString of_gaps = gpus > 1 ? "all gaps, and their time as the " + mean : "";
  std::vector<Content> left;
  std::vector<Content> right;
  if (!document.analysis.steps.loops.empty()) left.push_back(step_content(document, selection));
  left.push_back({"Where the time went", framed(new TimeBreakdown(document, selection), 10), hint,
                  "in the whole run; " + hint});
  if (!analyzer::leads_with_steps(document.analysis)) std::swap(left.front(), left.back());
  const analyzer::History& history = document.analysis.history;
  if (history.windows.size() > 1) {
    const QString remark = "click an underlined one to see it";
    left.insert(left.begin(),
                {"Windows", framed(new HistoryChart(document, selection), 10), remark, remark});
  }
  if (history.contrast && !history.contrast->changes.empty())
    right.push_back({"What changed", change_table(document), {}, {}});
  if (!document.analysis.host.lines.empty()) {
    right.push_back({"Costliest lines", line_table(document, selection),
                     line_table_remark(document), line_table_remark(document)});
  }
  right.push_back({"Why the GPU was idle", idle_table(document, selection), of_gaps,
                   "in the whole run" + (gpus > 1 ? "; " + of_gaps : "")});
  auto* times = new Splitter("times", Qt::Horizontal, pane_of(left, selection),
                             pane_of(right, selection), kLeftShare);
  times->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return times;
}

QWidget* lists_and_source(const Document& document, Selection& selection) {
  auto* lists = new Splitter("overview-lists", Qt::Vertical, findings_pane(document, selection),
                             top_kernels(document, selection), 0.5);
  lists->fit_first();
  auto* lower = new Splitter(
      "overview", Qt::Horizontal, lists,
      new Pane("Source", new SourcePane(document, selection, SourcePane::Room::kNarrow)),
      kLeftShare);
  // Wrapped text in a pane must not dictate the window's height.
  lower->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  return lower;
}

// Where it is too low for both the times and the source, a button chooses between them.
class TimesAndLists : public QWidget {
 public:
  TimesAndLists(const Document& document, Selection& selection, QToolButton* to_times)
      : to_times_(to_times),
        times_(whole_run_times(document, selection)),
        lower_(lists_and_source(document, selection)) {
    connect(to_times_, &QToolButton::toggled, this, [this] { share_height(); });
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(times_);
    layout->addWidget(lower_, 1);
    layout->addStretch();
    setFocusProxy(lower_);
  }

 protected:
  void resizeEvent(QResizeEvent* /*event*/) override { share_height(); }

 private:
  void share_height() {
    constexpr int kLeastLowerLines = 15;
    const int left = height() - times_->sizeHint().height();
    const bool both_fit = left >= kLeastLowerLines * fontMetrics().height();
    to_times_->setVisible(!both_fit);
    times_->setVisible(both_fit || to_times_->isChecked());
    lower_->setVisible(both_fit || !to_times_->isChecked());
  }

  QToolButton* to_times_;
  QWidget* times_;
  QWidget* lower_;
};

QLayout* overview_heading(const Document& document, const Selection& selection,
                          QToolButton* to_times) {
  QLabel* headline = heading_label({}, 1.4);
  follow_range(headline, selection, shown(document.headline),
               "Whole run: " + shown(document.headline));
  auto* first_line = new QHBoxLayout;
  first_line->addWidget(headline, 1);
  first_line->addWidget(to_times);
  first_line->addStrut(to_times->sizeHint().height());
  auto* heading = new QVBoxLayout;
  heading->addLayout(first_line);
  for (const std::string& remark :
       {analyzer::time_remarks(document.trace, document.analysis),
        analyzer::contrast_remark(document.analysis.history),
        analyzer::slow_steps_remark(document.trace, document.analysis),
        analyzer::waiting_remark(document.trace, document.analysis.kernels),
        analyzer::untraced_remark(document.trace, document.analysis.kernels)}) {
    if (!remark.empty()) heading->addWidget(new LineLabel(LineLabel::Tone::kMuted, shown(remark)));
  }
  return heading;
}

}  // namespace

QWidget* overview_page(const Document& document, Selection& selection, Unfolder& unfolder) {
  auto* to_times = new QToolButton;
  to_times->setText("Where the time went");
  to_times->setCheckable(true);
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(0, 6, 0, 0);
  layout->setSpacing(2);
  layout->addLayout(overview_heading(document, selection, to_times));
  QWidget* body = new TimesAndLists(document, selection, to_times);
  if (document.has_ranks()) {
    auto* both = new Splitter("overview-ranks", Qt::Vertical,
                              new RanksPane(document, selection, unfolder), body, 0.4);
    both->fit_first();
    body = both;
  }
  layout->addWidget(body, 1);
  page->setFocusProxy(body);
  return page;
}

}  // namespace gprof::gui
