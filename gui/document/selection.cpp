#include "gui/document/selection.h"

namespace gprof::gui {

Selection::Selection(const Document& document, QWidget* owner)
    : document_(document), counting_(document, owner) {}

void Selection::select_finding(Index finding, Zoom zoom) {
  const analyzer::Finding& chosen = document_.analysis.findings[finding];
  finding_ = finding;
  kernel_ = chosen.kernel == analyzer::kNone ? std::nullopt : std::optional(chosen.kernel);
  set_launch(analyzer::typical_launch(document_.trace, document_.launches, chosen));
  announce(zoom);
  emit finding_chosen();
}

void Selection::select_kernel(Index kernel, Zoom zoom) {
  if (kernel_ != kernel) finding_ = document_.worst_finding_of(kernel);
  kernel_ = kernel;
  set_launch(
      analyzer::typical_launch(document_.trace, document_.launches, document_.stats_of(kernel)));
  announce(zoom);
}

void Selection::select_event(EventRef event, Zoom zoom) {
  const std::optional<Index> kernel = document_.kernel_of(event);
  if (kernel != kernel_) finding_ = kernel ? document_.worst_finding_of(*kernel) : std::nullopt;
  kernel_ = kernel;
  event_ = event;
  announce(zoom);
}

void Selection::select_range(std::optional<Span> range) {
  if (std::exchange(range_, range) == range) return;
  counting_.cancel();
  totals_.reset();
  emit range_changed();
  if (!range) {
    emit range_totals_changed();
    return;
  }
  const auto [first, last] = analyzer::ops_around(document_.trace, document_.launches, range);
  counting_.start(
      last - first,
      [&document = document_, range](const Cancellation&) {
        return analyzer::window_totals(document.trace, document.analysis, document.launches, range);
      },
      [this](analyzer::WindowTotals totals) {
        totals_ = std::move(totals);
        emit range_totals_changed();
      });
}

void Selection::clear() {
  finding_.reset();
  kernel_.reset();
  event_.reset();
  emit changed();
}

void Selection::set_launch(std::optional<Index> launch) {
  event_.reset();
  if (launch) event_ = EventRef{TrackKind::kStream, *launch};
}

void Selection::announce(Zoom zoom) {
  zoomed_ = zoom == Zoom::kToEvent;
  emit changed();
  if (zoom == Zoom::kToEvent && event_) emit zoom_wanted();
}

}  // namespace gprof::gui
