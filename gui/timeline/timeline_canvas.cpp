#include "gui/timeline/timeline_canvas.h"

#include <QApplication>
#include <QKeyEvent>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/widgets/plain_text.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

constexpr double kWheelNotch = 120;
constexpr double kZoomStep = 1.4;
constexpr double kPanStep = 0.15;       // of the width
constexpr double kEventShare = 0.3;     // of the width, for an event zoomed to
constexpr double kGpuWorkShare = 0.94;  // leaves room for a flag at either end
constexpr double kSpeckWidth = 8;       // a click on a narrower kernel also zooms to it
constexpr Time kInstantContext = 500;   // shown on each side of an event with no duration

}  // namespace

TimelineCanvas::TimelineCanvas(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      scene_{.document = document,
             .rows = RowLayout(document, fontMetrics().height()),
             .scale = {.axis = &document.without_pauses, .duration = document.trace.duration}},
      plot_(scene_, this) {
  setAccessibleName("Timeline");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumHeight(ruler_height() * 3);
  names_width_ = fontMetrics().averageCharWidth() * 16;
  for (const analyzer::Track& track : document.tracks) {
    names_width_ = std::max(names_width_, fontMetrics().horizontalAdvance(shown(track.label)));
  }
  names_width_ += 2 * fontMetrics().height();

  connect(&selection, &Selection::changed, this, [this] {
    scene_.selected = selection_.event_ref();
    redraw();
  });
  connect(&selection, &Selection::zoom_wanted, this, &TimelineCanvas::zoom_to_selection);
  show_gpu_work();
  // A program may upload its data long before it computes.
  const Span kernels = document.launches.kernel_work;
  if (kernels.duration() > 0 && scene_.scale.width_of(kernels) < scene_.scale.width / 3) {
    jump_to(kernels, kGpuWorkShare);
  }
  earlier_views_.clear();
}

int TimelineCanvas::most_scroll() const {
  return std::max(scene_.rows.height() - scene_.area.height(), 0);
}

QSize TimelineCanvas::sizeHint() const {
  return {names_width_ * 4, std::max(ruler_height() + scene_.rows.height(), minimumHeight())};
}

void TimelineCanvas::set_folds_pauses(bool fold) {
  if (fold == folds_pauses()) return;
  scene_.scale.change_axis(fold ? &document_.without_pauses : &real_time_);
  redraw();
}

void TimelineCanvas::show_gpu_work() {
  const Span work = document_.launches.gpu_work;
  jump_to(work.valid() ? work : Span{0, document_.trace.duration}, kGpuWorkShare);
}

void TimelineCanvas::show_whole_run() {
  jump_to({0, document_.trace.duration}, 1 - 2 * TimeScale::kMargin);
}

void TimelineCanvas::zoom_to_selection() {
  if (!scene_.selected) return;
  Span span = analyzer::span_of(document_.trace, *scene_.selected);
  if (span.duration() == 0) span = {span.start - kInstantContext, span.end + kInstantContext};
  jump_to(span, kEventShare);
  bring_selection_into_view();
}

void TimelineCanvas::zoom(double factor) {
  double anchor = scene_.scale.width / 2;
  if (scene_.selected) {
    const Span span = analyzer::span_of(document_.trace, *scene_.selected);
    const double middle = scene_.scale.x_of(span.start) + scene_.scale.width_of(span) / 2;
    if (middle >= 0 && middle <= scene_.scale.width) anchor = middle;
  }
  scene_.scale.zoom(factor, anchor);
  redraw();
}

void TimelineCanvas::pan(double pixels) {
  scene_.scale.pan(pixels);
  redraw();
}

void TimelineCanvas::scroll_to(int scroll) {
  if (scroll == scene_.scroll) return;
  scene_.scroll = scroll;
  redraw();
}

void TimelineCanvas::step_through_launches(int step) {
  if (!selection_.kernel() || !scene_.selected) return;
  const analyzer::Launches& launches = document_.launches.by_kernel[*selection_.kernel()];
  const auto next =
      std::ranges::lower_bound(launches, scene_.selected->row) - launches.begin() + step;
  if (next < 0 || next >= std::ssize(launches)) return;
  selection_.select_event({TrackKind::kStream, launches[next]}, Selection::Zoom::kStay);
  bring_selection_into_view();
}

bool TimelineCanvas::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) redraw();
  // Tooltips follow the pointer at once; the default handler would hide them.
  return event->type() == QEvent::ToolTip || QWidget::event(event);
}

void TimelineCanvas::resizeEvent(QResizeEvent* /*event*/) {
  scene_.area = rect().adjusted(std::min(names_width_, width() / 4), ruler_height(), 0, 0);
  scene_.scale.width = std::max(scene_.area.width(), 1);
  redraw();
}

void TimelineCanvas::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / kWheelNotch;
  const double x = lane_x(event->position().x());
  QToolTip::hideText();
  if (std::abs(notches.x()) > std::abs(notches.y())) {
    pan(-notches.x() * kPanStep * scene_.scale.width);
  } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
    pan(-notches.y() * kPanStep * scene_.scale.width);
  } else if (x < 0) {
    scroll_to(scene_.scroll - qRound(notches.y() * 3 * fontMetrics().height()));
  } else {
    scene_.scale.zoom(std::pow(kZoomStep, notches.y()), x);
    redraw();
  }
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
  const QPoint point = event->position().toPoint();
  if (event->button() == Qt::BackButton) return go_back();
  const bool sweeps = event->button() == Qt::RightButton || point.y() < scene_.area.top() ||
                      event->modifiers().testFlag(Qt::ShiftModifier);
  drag_ = Drag{point, point, sweeps};
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
  const QPoint point = event->position().toPoint();
  if (!drag_) {
    setCursor(scene_.event_at(point) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    QToolTip::showText(event->globalPosition().toPoint(), tooltip_at(point), this);
    return;
  }
  drag_->moved |= (point - drag_->from).manhattanLength() >= QApplication::startDragDistance();
  if (!drag_->moved) return;
  if (drag_->sweeps) {
    const auto time_at = [&](int x) { return scene_.scale.time_at(std::max(lane_x(x), 0.0)); };
    scene_.swept = Span{time_at(std::min(point.x(), drag_->from.x())),
                        time_at(std::max(point.x(), drag_->from.x()))};
  } else {
    setCursor(Qt::ClosedHandCursor);
    scene_.scale.pan(drag_->last.x() - point.x());
    scene_.scroll += drag_->last.y() - point.y();
  }
  drag_->last = point;
  redraw();
}

void TimelineCanvas::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  unsetCursor();
  if (const std::optional<Span> swept = std::exchange(scene_.swept, std::nullopt)) {
    if (scene_.scale.width_of(*swept) >= 2) jump_to(*swept, 1);
    redraw();
  } else if (drag && !drag->moved && event->button() == Qt::LeftButton) {
    click(drag->from);
  }
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && scene_.area.contains(event->position().toPoint())) {
    drag_.reset();
    zoom_to_selection();
  } else {
    mousePressEvent(event);
  }
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
  if (event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier))
    return event->ignore();
  switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_W:
      return zoom(kZoomStep);
    case Qt::Key_Minus:
    case Qt::Key_S:
      return zoom(1 / kZoomStep);
    case Qt::Key_Left:
    case Qt::Key_A:
      return pan(-kPanStep * scene_.scale.width);
    case Qt::Key_Right:
    case Qt::Key_D:
      return pan(kPanStep * scene_.scale.width);
    case Qt::Key_Up:
      return scroll_to(scene_.scroll - 2 * fontMetrics().height());
    case Qt::Key_Down:
      return scroll_to(scene_.scroll + 2 * fontMetrics().height());
    case Qt::Key_Home:
      return show_gpu_work();
    case Qt::Key_0:
      return show_whole_run();
    case Qt::Key_F:
    case Qt::Key_Return:
    case Qt::Key_Enter:
      return zoom_to_selection();
    case Qt::Key_Backspace:
      return go_back();
    case Qt::Key_N:
      return step_through_launches(1);
    case Qt::Key_P:
      return step_through_launches(-1);
    case Qt::Key_Period:
      return step_along_lane(1);
    case Qt::Key_Comma:
      return step_along_lane(-1);
    case Qt::Key_Escape:
      return selection_.clear();
    default:
      event->ignore();
  }
}

int TimelineCanvas::ruler_height() const {
  return fontMetrics().height() + 8;
}

QString TimelineCanvas::tooltip_at(QPoint point) const {
  if (const std::optional<EventRef> event = scene_.event_at(point)) {
    const auto about = analyzer::describe_event(document_.trace, document_.analysis, *event);
    const QPalette colours = QToolTip::palette();
    return details_html(about.name, about.details,
                        blend(colours.toolTipText().color(), colours.toolTipBase().color(), 0.35));
  }
  const Row* row = scene_.rows.row_at(scene_.to_row_y(point.y()));
  if (row == nullptr || lane_x(point.x()) >= 0 || point.y() < scene_.area.top()) return {};
  QString text = shown(document_.trace.processes[row->process].label);
  if (row->track) text = shown(document_.tracks[*row->track].label) + "\n" + text;
  return literal_html(text);
}

void TimelineCanvas::redraw() {
  scene_.scroll = std::clamp(scene_.scroll, 0, most_scroll());
  plot_.redraw();
  emit view_changed();
}

void TimelineCanvas::click(QPoint point) {
  if (const std::optional<EventRef> event = scene_.event_at(point)) {
    // Above the box is its tag or flag.
    const std::optional<QRect> box = scene_.box_of(*event);
    const bool speck = document_.kernel_of(*event) && box &&
                       (box->width() < kSpeckWidth || point.y() < box->top());
    selection_.select_event(*event, speck ? Selection::Zoom::kToEvent : Selection::Zoom::kStay);
    return;
  }
  const Row* row = scene_.rows.row_at(scene_.to_row_y(point.y()));
  if (row != nullptr && point.y() >= scene_.area.top() && (!row->track || lane_x(point.x()) < 0)) {
    scene_.rows.toggle(*row);
    redraw();
  }
}

void TimelineCanvas::jump_to(Span span, double share_of_width) {
  const TimeScale before = scene_.scale;
  const bool folded_away = span.duration() > 0 && before.width_of(span) == 0;
  if (folded_away) scene_.scale.axis = &real_time_;
  scene_.scale.show(span, share_of_width);
  if (scene_.scale.start != before.start || scene_.scale.length != before.length) {
    earlier_views_.push_back(before);
  }
  redraw();
}

void TimelineCanvas::go_back() {
  if (earlier_views_.empty()) return;
  earlier_views_.back().width = scene_.scale.width;
  scene_.scale = earlier_views_.back();
  earlier_views_.pop_back();
  redraw();
}

void TimelineCanvas::bring_selection_into_view() {
  const auto place = analyzer::place_of(document_.trace, document_.tracks, *scene_.selected);
  if (!place) return;
  scene_.rows.expand_to(*place);
  const Row& row = *scene_.rows.row_of(*place);
  const int top = place->lane == 0 ? row.top : row.lane_top(place->lane);
  if (top < scene_.scroll || row.lane_top(place->lane + 1) > scene_.scroll + scene_.area.height()) {
    scene_.scroll = top - scene_.area.height() / 4;
  }
  TimeScale& scale = scene_.scale;
  const Span span = analyzer::span_of(document_.trace, *scene_.selected);
  if (scale.x_of(span.start) < 0 || scale.x_of(span.end) > scale.width) {
    scale.pan(scale.x_of(span.start) + (scale.width_of(span) - scale.width) / 2);
  }
  redraw();
}

void TimelineCanvas::step_along_lane(int step) {
  if (!scene_.selected) return;
  const auto place = analyzer::place_of(document_.trace, document_.tracks, *scene_.selected);
  if (!place) return;
  const analyzer::Lane& lane = document_.tracks[place->track].lanes[place->lane];
  const std::size_t next = place->position + step;  // wraps, before the first
  if (next >= lane.size()) return;
  selection_.select_event({scene_.selected->kind, lane.row(next)}, Selection::Zoom::kStay);
  bring_selection_into_view();
}

}  // namespace gprof::gui
