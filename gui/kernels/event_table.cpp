#include "gui/kernels/event_table.h"

#include <QHeaderView>

#include "gui/kernels/event_model.h"
#include "gui/kernels/kernel_table.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {

EventTable::EventTable(const QString& name, analyzer::EventKind kind, const Document& document,
                       Selection& selection)
    : Table(name),
      document_(document),
      selection_(selection),
      query_{.kind = kind},
      events_(new EventModel(document, kind, this)),
      refresh_(new WhenShown(this, [this] { fetch_rows(); })),
      fetching_(document, this) {
  constexpr int kStartColumn = 1;
  set_model(events_);
  horizontalHeader()->setSortIndicator(kStartColumn, Qt::AscendingOrder);
  connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
          [this](int column, Qt::SortOrder order) {
            query_.sort_by = events_->field_of(column);
            query_.descending = order == Qt::DescendingOrder;
            refresh_->request();
          });
  refresh_->after(selection, &Selection::range_changed);
  (new WhenShown(this, [this] { follow_selection(); }))->after(selection, &Selection::changed);
  connect(this, &Table::chosen, this, [this, &selection](const QModelIndex& index) {
    selection.select_event(events_->event_at(index.row()), Selection::Zoom::kToEvent);
  });
}

void EventTable::set_filter(const QString& text) {
  if (std::exchange(query_.text, text.toStdString()) != query_.text) refresh_->request();
}

void EventTable::fetch_rows() {
  query_.window = selection_.range();
  set_count_text("sorting...");
  set_empty_text({});
  fetching_.start(
      document_.events(),
      [&document = document_, query = query_](const Cancellation& cancelled) {
        return analyzer::select_events(document.trace, document.analysis, query, cancelled);
      },
      [this](analyzer::EventRows result) { show_rows(std::move(result)); });
}

void EventTable::show_rows(analyzer::EventRows result) {
  constexpr std::array kPlurals = {"launches", "copies or memsets", "API calls"};
  const bool first = model()->rowCount() == 0;
  const bool cut = result.rows.size() > EventModel::kMostRows;
  events_->set_rows(std::move(result.rows));
  set_count_text((cut ? "the first " : "") + count_of_all(model()->rowCount(), result.of_all));
  set_empty_text(why_empty(kPlurals[static_cast<std::size_t>(query_.kind)], result.of_all,
                           !query_.text.empty(), query_.window.has_value()));
  if (document_.trace.has_only_totals()) set_empty_text(kOnlyTotals);
  measure_columns();
  // Whoever sorts a table wants to see its top.
  setAutoScroll(first);
  scrollToTop();
  follow_selection();
  setAutoScroll(true);
}

void EventTable::follow_selection() {
  const std::optional<EventRef> event = selection_.event_ref();
  if (currentIndex().isValid() && event == events_->event_at(currentIndex().row())) {
    return show_row(currentIndex().row());
  }
  show_row(event ? events_->row_of(*event) : std::nullopt);
}

}  // namespace gprof::gui
