// The part of TimelineCanvas that reads the mouse and the keys.
#include <QApplication>
#include <QKeyEvent>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/text/units.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

constexpr double kWheelNotch = 120;
constexpr double kZoomStep = 1.4;
constexpr double kPanStep = 0.15;  // of the width
constexpr double kSpeckWidth = 8;  // a click on a narrower kernel also zooms to it

}  // namespace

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
  drag_ = Drag{point, point};
  if (event->button() == Qt::RightButton || event->modifiers().testFlag(Qt::ControlModifier)) {
    drag_->purpose = Drag::kZooms;
  } else if (point.y() < scene_.area.top() || event->modifiers().testFlag(Qt::ShiftModifier)) {
    drag_->purpose = Drag::kSelects;
  }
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
  if (drag_->purpose != Drag::kPans) {
    const auto time_at = [&](int x) {
      return std::max<Time>(scene_.scale.time_at(std::max(lane_x(x), 0.0)), 0);
    };
    scene_.range = Span{time_at(std::min(point.x(), drag_->from.x())),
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
  if (drag && drag->moved && drag->purpose != Drag::kPans) {
    const std::optional<Span> swept = std::exchange(scene_.range, selection_.range());
    if (swept && scene_.scale.width_of(*swept) >= 2) {
      drag->purpose == Drag::kZooms ? jump_to(*swept, 1) : selection_.select_range(swept);
    }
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
    case Qt::Key_G:
      return follow_link();
    case Qt::Key_Z:
      return zoom_to_range();
    case Qt::Key_R:
      if (!scene_.selected) return;
      if (const Span span = analyzer::span_of(document_.tables, *scene_.selected); span.valid()) {
        selection_.select_range(span);
      }
      return;
    case Qt::Key_Escape:
      return scene_.range ? selection_.select_range(std::nullopt) : selection_.clear();
    default:
      event->ignore();
  }
}

QString TimelineCanvas::tooltip_at(QPoint point) const {
  if (const std::optional<EventRef> event = scene_.event_at(point)) {
    return document_.tooltip_of(*event);
  }
  const Row* row = scene_.rows.row_at(scene_.to_row_y(point.y()));
  if (row == nullptr || point.y() < scene_.area.top()) return {};
  if (lane_x(point.x()) < 0) {
    QString text = shown(document_.trace.processes[row->process].label);
    if (row->kind != Row::Kind::kProcess) text = shown(row->label) + "\n" + text;
    return literal_html(text);
  }
  if (row->kind == Row::Kind::kGpuState) {
    const auto words = [&](double amount) { return row->state->words(amount); };
    return tooltip_html(
        row->label, {{"here", analyzer::format_or(scene_.state_at(*row, lane_x(point.x())), words)},
                     {"full height", words(row->highest_state)}});
  }
  if (row->kind != Row::Kind::kMemory) return {};
  return tooltip_html(
      row->label, {{"allocated", analyzer::format_bytes(scene_.memory_at(*row, lane_x(point.x())))},
                   {"at most", analyzer::format_bytes(document_.memory[row->gpu].peak())}});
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
  if (row != nullptr && point.y() >= scene_.area.top() &&
      (row->is_heading() || lane_x(point.x()) < 0)) {
    scene_.rows.toggle(*row);
    redraw();
  }
}

}  // namespace gprof::gui
