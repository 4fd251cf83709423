#include "gui/flame/flame_canvas.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"
#include "gui/widgets/stack_colours.h"

namespace gprof::gui {

using analyzer::FlameBox;
using analyzer::Index;
using analyzer::StackRole;

constexpr int kFlameMargin = 4;

FlameCanvas::FlameCanvas(const QString& name) {
  setAccessibleName(name);
  setFocusPolicy(Qt::StrongFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
}

void FlameCanvas::show_flame(analyzer::Flame flame, std::vector<QString> code,
                             const QString& absence) {
  flame_ = std::move(flame);
  code_ = std::move(code);
  matches_ = {};
  selected_.reset();
  setAccessibleDescription(flame_.boxes.empty() ? absence : QString());
  fit_scroll_bar();
  zoom_to(0);
}

double FlameCanvas::search(const std::string& text) {
  matches_ = analyzer::search_flame(flame_, text);
  viewport()->update();
  return matches_.share;
}

QRectF FlameCanvas::area_of(Index box) const {
  const FlameBox& own = flame_.boxes[box];
  const FlameBox& whole = flame_.boxes[zoomed_];
  const double room = viewport()->width() - 2 * kFlameMargin + 1;
  const auto x_of = [&](double time) {
    return kFlameMargin + room * std::clamp((time - whole.left) / whole.width(), 0.0, 1.0);
  };
  const int top =
      kFlameMargin + static_cast<int>(own.depth) * row_height() - verticalScrollBar()->value();
  return {QPointF(x_of(own.left), top), QPointF(x_of(own.left + own.width()), top + row_height())};
}

void FlameCanvas::paintEvent(QPaintEvent* /*event*/) {
  const Theme theme(palette());
  QPainter painter(viewport());
  paint_paragraph(painter, viewport()->rect(), accessibleDescription(), theme.muted);
  for (Index at = 0; at < flame_.boxes.size();) {
    const FlameBox& box = flame_.boxes[at];
    const QRectF exact = area_of(at);
    const int left = qRound(exact.left());
    const int width = qRound(exact.right()) - left;
    if (width == 0 || exact.top() > viewport()->height()) {
      at = box.end;
      continue;
    }
    const QRect area(left, qRound(exact.top()), width > 2 ? width - 1 : width, row_height() - 1);
    QColor fill = colour_of(box, theme);
    if (box.depth < flame_.boxes[zoomed_].depth) fill = blend(fill, theme.base, 0.6);
    painter.fillRect(area, fill);
    if (area.bottom() >= 0) paint_words(painter, box, area.adjusted(4, 0, -4, 0), fill);
    ++at;
  }
  if (!selected_ || area_of(*selected_).width() == 0) return;
  const QRect frame = area_of(*selected_).toRect().adjusted(0, 0, -1, -1);
  paint_outline(painter, frame, theme.text);
  paint_outline(painter, frame.adjusted(-1, -1, 1, 1), theme.text);
}

void FlameCanvas::resizeEvent(QResizeEvent* /*event*/) {
  fit_scroll_bar();
}

void FlameCanvas::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return zoom_to(0);
  if (const std::optional<Index> box = box_at(event->position())) choose(*box);
}

void FlameCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  zoom_to(box_at(event->position()).value_or(0));
}

void FlameCanvas::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<Index> at = box_at(event->position());
  viewport()->setCursor(at ? Qt::PointingHandCursor : Qt::ArrowCursor);
  if (!at) return QToolTip::hideText();
  const FlameBox& box = flame_.boxes[*at];
  std::vector<analyzer::Detail> details = analyzer::box_details(flame_, box);
  if (!code_.empty() && !code_[box.label].isEmpty()) {
    details.insert(details.begin() + 1, {"", code_[box.label].toStdString()});
  }
  QToolTip::showText(event->globalPosition().toPoint(),
                     tooltip_html(flame_.labels[box.label].name, details), this);
}

void FlameCanvas::keyPressEvent(QKeyEvent* event) {
  if (flame_.boxes.empty()) return event->ignore();
  switch (event->key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter:
      return zoom_to(selected_.value_or(0));
    case Qt::Key_Escape:
    case Qt::Key_Home:
      return zoom_to(0);
    case Qt::Key_Backspace:
      return zoom_to(zoomed_ == 0 ? 0 : flame_.boxes[zoomed_].parent);
    case Qt::Key_T:
      if (selected_) emit timeline_wanted();
      return;
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right:
      if (const Index next = neighbour(event->key()); next != analyzer::kNone) choose(next);
      return;
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

// Tooltips follow the pointer at once; the default handler would hide them.
bool FlameCanvas::viewportEvent(QEvent* event) {
  return event->type() == QEvent::ToolTip || QAbstractScrollArea::viewportEvent(event);
}

std::optional<Index> FlameCanvas::box_at(QPointF point) const {
  for (Index at = 0; at < flame_.boxes.size();) {
    const QRectF area = area_of(at);
    const bool is_above = point.x() >= area.left() && point.x() < area.right();
    if (is_above && point.y() >= area.top() && point.y() < area.bottom()) return at;
    at = is_above ? at + 1 : flame_.boxes[at].end;
  }
  return std::nullopt;
}

QColor FlameCanvas::colour_of(const FlameBox& box, const Theme& theme) const {
  QColor colour = stack_colour(flame_.labels[box.label].role, box.label, theme);
  if (flame_.is_difference) {
    const double change = static_cast<double>(box.total.time - box.total.before) / box.width();
    colour = blend(theme.grey(0.1),
                   change > 0 ? theme.pick(0xe0564a, 0xb8443c) : theme.pick(0x3f8fd8, 0x2f70b5),
                   std::min(1.5 * std::abs(change), 1.0));
  }
  const bool faded = !matches_.labels.empty() && !matches_.labels[box.label];
  return faded ? blend(colour, theme.grey(0.04), 0.88) : colour;
}

Index FlameCanvas::neighbour(int key) const {
  if (!selected_) return zoomed_;
  const FlameBox& box = flame_.boxes[*selected_];
  if (key == Qt::Key_Down) return *selected_ + 1 < box.end ? *selected_ + 1 : analyzer::kNone;
  if (key == Qt::Key_Up || box.parent == analyzer::kNone) return box.parent;
  if (key == Qt::Key_Right)
    return box.end < flame_.boxes[box.parent].end ? box.end : analyzer::kNone;
  Index before = analyzer::kNone;
  for (Index at = box.parent + 1; at < *selected_; at = flame_.boxes[at].end) before = at;
  return before;
}

// What names it best comes first, and the rest as there is room. A user's frame goes by its line.
void FlameCanvas::paint_words(QPainter& painter, const FlameBox& box, QRect room,
                              const QColor& fill) const {
  constexpr int kGap = 10;
  const int shortest = fontMetrics().averageCharWidth() * 4;
  if (room.width() < shortest) return;
  const analyzer::StackLabel& label = flame_.labels[box.label];
  QString first = shown(label.name);
  QString second = shown(analyzer::file_and_line(label.place.file, label.place.line));
  if (label.role == StackRole::kUsers && label.place.line != 0) {
    std::swap(first, second);
    if (!code_.empty() && !code_[box.label].isEmpty()) second = code_[box.label];
  }
  if (fontMetrics().horizontalAdvance(first) > room.width() && label.role != StackRole::kKernel) {
    first = first.section("::", -1);
  }
  const QColor ink = ink_on(fill);
  const QColor faint = blend(ink, fill, 0.2);
  painter.setFont(label.role == StackRole::kUsers ? in_bold(font()) : font());
  const bool is_line = label.role == StackRole::kUsers && label.place.line != 0;
  room.setLeft(room.left() + kGap +
               paint_text(painter, room, first, ink, Qt::AlignLeft,
                          is_line ? Qt::ElideLeft : Qt::ElideRight));
  painter.setFont(font());
  const QString time = shown(analyzer::describe_time(flame_, box));
  if (fontMetrics().horizontalAdvance(time) > room.width()) return;
  room.setRight(room.right() - kGap - paint_text(painter, room, time, ink, Qt::AlignRight));
  if (room.width() >= 2 * shortest) paint_text(painter, room, second, faint);
}

void FlameCanvas::fit_scroll_bar() {
  const int needed = static_cast<int>(flame_.rows) * row_height() + 2 * kFlameMargin;
  verticalScrollBar()->setRange(0, std::max(needed - viewport()->height(), 0));
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(row_height());
}

void FlameCanvas::choose(Index box) {
  selected_ = box;
  if (area_of(box).width() < 1) zoom_to(box == 0 ? 0 : flame_.boxes[box].parent);
  const QRect area = area_of(box).toRect();
  verticalScrollBar()->setValue(verticalScrollBar()->value() + std::min(area.top(), 0) +
                                std::max(area.bottom() - viewport()->height(), 0));
  viewport()->update();
  emit chosen(box);
}

void FlameCanvas::zoom_to(Index box) {
  zoomed_ = box;
  viewport()->update();
}

}  // namespace gprof::gui
