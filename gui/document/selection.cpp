#include "gui/document/selection.h"

namespace gprof::gui {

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
  emit changed();
  if (zoom == Zoom::kToEvent && event_) emit zoom_wanted();
}

}  // namespace gprof::gui
