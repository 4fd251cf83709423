#include "gui/overview/overview_page.h"

#include <QBoxLayout>
#include <QHeaderView>

#include "analyzer/report/explain.h"
#include "analyzer/text/units.h"
#include "gui/findings/finding_list.h"
#include "gui/kernels/kernel_table.h"
#include "gui/overview/time_breakdown.h"
#include "gui/source/source_pane.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/pane.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {
namespace {

constexpr double kLeftShare = 0.5;

// A click shows the largest gap of that cause on the timeline.
QWidget* idle_table(const Document& document, Selection& selection) {
  const analyzer::Analysis& analysis = document.analysis;
  std::vector<TextRow> rows;
  for (const analyzer::IdleTotal& total : analysis.idle.by_cause) {
    const auto share = analyzer::share_of(total.idle, analysis.times.run);
    rows.push_back({{capitalised(analyzer::cause_in_words(total.cause))},
                    {shown(analyzer::format_count(total.gaps))},
                    {shown(analyzer::format_duration(total.idle))},
                    {shown(analyzer::format_or(share, analyzer::format_share))}});
  }
  auto* table = new TextTable("Idle time");
  table->set({{"Cause", true}, {"Gaps"}, {"Time"}, {"Of the run"}}, std::move(rows));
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
    emit selection.view_wanted(View::kTimeline);
    emit selection.span_wanted(gap != analysis.idle.large.end() ? gap->span : analysis.times.work);
  });
  return table;
}

QWidget* top_kernels(const Document& document, Selection& selection) {
  auto* table = new KernelTable(document, selection);
  QObject::connect(table, &Table::doubleClicked, table,
                   [&selection] { emit selection.view_wanted(View::kKernels); });
  auto* pane = new Pane("Top kernels", table);
  pane->add_remark(document.analysis.kernels.empty() ? "" : "double-click for counters and plots");
  return pane;
}

}  // namespace

QWidget* overview_page(const Document& document, Selection& selection) {
  auto* breakdown =
      new Pane("Where the time went", framed(new TimeBreakdown(document, selection), 10));
  breakdown->add_remark("overlap counts once");
  auto* times =
      new Splitter("times", Qt::Horizontal, breakdown,
                   new Pane("Why the GPU was idle", idle_table(document, selection)), kLeftShare);
  times->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

  auto* lists = new Splitter("overview-lists", Qt::Vertical, findings_pane(document, selection),
                             top_kernels(document, selection), 0.5);
  lists->fit_first();
  auto* lower = new Splitter(
      "overview", Qt::Horizontal, lists,
      new Pane("Source", new SourcePane(document, selection, SourcePane::Room::kNarrow)),
      kLeftShare);
  // Wrapped text in a pane must not dictate the window's height.
  lower->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins(0, 6, 0, 0);
  layout->setSpacing(2);
  const std::string remarks = analyzer::time_remarks(document.trace, document.analysis);
  for (QLabel* line : {heading_label(shown(document.headline), 1.4),
                       new LineLabel(LineLabel::Tone::kMuted, shown(remarks))}) {
    layout->addWidget(line);
    line->setVisible(!line->text().isEmpty());
  }
  layout->addWidget(times);
  layout->addSpacing(2);
  layout->addWidget(lower, 1);
  page->setFocusProxy(lower);
  return page;
}

}  // namespace gprof::gui
