#include "gui/app/pages.h"

#include "gui/compare/compare_page.h"
#include "gui/details/details_pane.h"
#include "gui/findings/finding_list.h"
#include "gui/flame/run_flames.h"
#include "gui/kernels/event_table.h"
#include "gui/kernels/kernel_page.h"
#include "gui/kernels/kernel_table.h"
#include "gui/kernels/tables_pane.h"
#include "gui/overview/overview_page.h"
#include "gui/plots/plots_page.h"
#include "gui/ranks/heat_map.h"
#include "gui/ranks/ranks_pane.h"
#include "gui/source/line_table.h"
#include "gui/source/source_pane.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/timeline/timeline_pane.h"
#include "gui/widgets/splitter.h"

namespace gprof::gui {
namespace {

// In a low window the timeline needs all the room, and the overview still has the heat map.
class RanksAndTimeline : public Splitter {
 public:
  RanksAndTimeline(RanksPane* ranks, TimelinePane* timeline, bool has_events)
      : Splitter("timeline-ranks", Qt::Vertical, ranks, timeline, 0.34), has_events_(has_events) {
    fit_first();
    if (has_events) setFocusProxy(timeline);
    auto* map = ranks->findChild<HeatMap*>();
    connect(&timeline->canvas(), &TimelineCanvas::view_changed, map,
            [=] { map->mark(timeline->canvas().scene().scale.window()); });
  }

 protected:
  void resizeEvent(QResizeEvent* event) override {
    constexpr int kLeastLines = 40;
    widget(0)->setVisible(!has_events_ ||
                          window()->height() >= kLeastLines * fontMetrics().height());
    Splitter::resizeEvent(event);
  }

 private:
  bool has_events_;
};

QWidget* ranks_and_timeline(const Document& document, Selection& selection, Unfolder& unfolder) {
  auto* timeline = new TimelinePane(document, selection);
  if (!document.has_ranks()) return timeline;
  return new RanksAndTimeline(new RanksPane(document, selection, unfolder), timeline,
                              !document.tracks.empty());
}

QWidget* timeline_page(const Document& document, Selection& selection, Unfolder& unfolder) {
  auto* inspector = new TabbedPane;
  auto* details = new DetailsPane(document, selection, DetailsPane::First::kEvent);
  auto* source = new SourcePane(document, selection, SourcePane::Room::kUnderTimeline);
  inspector->add_tab("Details", details);
  inspector->add_tab("Source", source);
  QObject::connect(&selection, &Selection::finding_chosen, inspector,
                   [=] { inspector->show_tab(source); });
  QObject::connect(&selection, &Selection::changed, inspector, [=, &selection] {
    if (selection.event_ref() && !selection.kernel()) inspector->show_tab(details);
  });
  auto* tables = new TablesPane(document, selection, new FindingList(document, selection));
  tables->show_tab(tables->findChild<KernelTable*>());
  auto* page =
      new Splitter("timeline", Qt::Vertical, ranks_and_timeline(document, selection, unfolder),
                   new Splitter("inspector", Qt::Horizontal, tables, inspector, 0.58), 0.66);
  page->fit_first();
  return page;
}

QWidget* kernels_page(const Document& document, Selection& selection) {
  auto* tables = new TablesPane(document, selection);
  auto* kernel = new KernelPage(document, selection);
  kernel->set_scope_of_durations(document.scope());
  auto* details = new DetailsPane(document, selection, DetailsPane::First::kEvent);
  auto* page =
      new Splitter("kernels", Qt::Vertical,
                   new Splitter("events", Qt::Horizontal, tables, details, 0.7), kernel, 0.37);
  // Copies and calls have no use for a kernel's plots, but one that is selected has details.
  const auto arrange = [=, &document, &selection] {
    const std::optional<EventRef> event = selection.event_ref();
    kernel->setVisible(tables->lists_kernels());
    details->setVisible(!tables->lists_kernels() && event && !document.kernel_of(*event));
  };
  QObject::connect(tables, &TablesPane::tab_changed, page, arrange);
  QObject::connect(&selection, &Selection::changed, page, arrange);
  details->hide();
  return page;
}

QWidget* source_page(const Document& document, Selection& selection) {
  auto* lists = new Splitter("source-lists", Qt::Vertical, findings_pane(document, selection),
                             new Pane("Kernels", new KernelTable(document, selection)), 0.5);
  lists->fit_first();
  return new Splitter(
      "source", Qt::Horizontal, lists,
      new Pane("Source", new SourcePane(document, selection, SourcePane::Room::kWide)), 0.22);
}

QWidget* flame_page(const Document& document, Selection& selection) {
  auto* lines = new Pane("Costliest lines", line_table(document, selection));
  lines->add_remark(line_table_remark(document));
  auto* source = new Pane("Source", new SourcePane(document, selection, SourcePane::Room::kNarrow));
  auto* lower = new Splitter("flame-lines", Qt::Horizontal, lines, source, 0.45);
  lower->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  return new Splitter("flame", Qt::Vertical, new RunFlames(document, selection), lower, 0.52);
}

QWidget* page_of(View view, const Document& document, Selection& selection, Unfolder& unfolder) {
  switch (view) {
    case View::kOverview:
      return overview_page(document, selection, unfolder);
    case View::kTimeline:
      return timeline_page(document, selection, unfolder);
    case View::kKernels:
      return kernels_page(document, selection);
    case View::kSource:
      return source_page(document, selection);
    case View::kPlots:
      return new PlotsPage(document, selection);
    case View::kFlame:
      return flame_page(document, selection);
    case View::kCompare:
      break;
  }
  return new ComparePage(document);
}

// Events are those of the unfolded ranks, and so are the kernels' totals in a range.
void state_scope_of_tables(const QWidget& page, const Document& document,
                           const Selection& selection) {
  for (EventTable* table : page.findChildren<EventTable*>()) table->set_scope(document.scope());
  for (KernelTable* table : page.findChildren<KernelTable*>()) {
    const auto follow_range = [table, &document, &selection] {
      table->set_scope(selection.range_totals() != nullptr ? document.scope() : QString());
    };
    QObject::connect(&selection, &Selection::range_totals_changed, table, follow_range);
    follow_range();
  }
}

}  // namespace

QWidget* make_page(View view, const Document& document, Selection& selection, Unfolder& unfolder) {
  QWidget* page = page_of(view, document, selection, unfolder);
  if (document.is_partial()) state_scope_of_tables(*page, document, selection);
  return page;
}

}  // namespace gprof::gui
