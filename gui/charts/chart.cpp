#include "gui/charts/chart.h"

#include <QApplication>
#include <QBoxLayout>
#include <QMetaMethod>
#include <QMouseEvent>
#include <QToolButton>
#include <QToolTip>
#include <utility>

#include "gui/widgets/plain_text.h"

namespace gprof::gui {

Chart::Chart(const QString& name) : plot_(this), controls_(new QWidget(this)) {
  setAccessibleName(name);
  setMouseTracking(true);
  setMinimumSize(120, fontMetrics().height() * 6);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  auto* save = new QToolButton;
  save->setText("…");
  save->setToolTip("Save or copy this plot");
  save->setAccessibleName(save->toolTip());
  save->setAutoRaise(true);
  connect(save, &QToolButton::clicked, this,
          [this, save] { offer_to_save(save->mapToGlobal(save->rect().bottomLeft())); });
  auto* row = new QHBoxLayout(controls_);
  row->setContentsMargins(0, 2, 2, 0);
  row->addWidget(save);
}

void Chart::show_data(Maker maker) {
  maker_ = std::move(maker);
  plot_.first_row = 0;
  refresh();
}

void Chart::show_absence(const QString& title, const QString& why) {
  show_data([=](const Theme&) { return ChartData{.title = title, .absence = why}; });
}

void Chart::refresh() {
  if (maker_) plot_.data = maker_(Theme(palette()));
  if (maker_ && !scope_.isEmpty()) plot_.data.title += " (" + scope_ + ")";
  plot_.hovered.reset();
  plot_.swept.reset();
  const ChartData& shown = plot_.data;
  setAccessibleDescription(shown.title + '\n' + shown.subtitle + shown.absence);
  redraw();
}

void Chart::set_scope(const QString& scope) {
  if (std::exchange(scope_, scope) != scope) refresh();
}

void Chart::add_control(QWidget* control) {
  static_cast<QHBoxLayout*>(controls_->layout())->insertWidget(0, control);
}

bool Chart::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) refresh();
  if (event->type() == QEvent::Leave) hover(std::nullopt);
  // Tooltips follow the pointer at once; the default handler would hide them.
  return event->type() == QEvent::ToolTip || QWidget::event(event);
}

void Chart::resizeEvent(QResizeEvent* /*event*/) {
  redraw();
}

void Chart::wheelEvent(QWheelEvent* event) {
  constexpr int kAngleOfRow = 40;
  if (plot_.rows_in_view() >= std::ssize(plot_.data.row_names)) return event->ignore();
  wheel_rest_ += event->angleDelta().y();
  plot_.first_row -= wheel_rest_ / kAngleOfRow;
  wheel_rest_ %= kAngleOfRow;
  redraw();
}

void Chart::mousePressEvent(QMouseEvent* event) {
  pressed_at_ = event->position().toPoint();
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
  const QPoint point = event->position().toPoint();
  if (event->buttons().testFlag(Qt::LeftButton) && !plot_.data.bars.empty() &&
      isSignalConnected(QMetaMethod::fromSignal(&Chart::columns_swept)) &&
      std::abs(point.x() - pressed_at_.x()) >= QApplication::startDragDistance()) {
    plot_.swept = std::pair(pressed_at_.x(), point.x());
    return redraw();
  }
  const std::optional<std::size_t> item = plot_.item_at(point);
  hover(item);
  const bool clickable = item && isSignalConnected(QMetaMethod::fromSignal(&Chart::bar_clicked));
  setCursor(clickable ? Qt::PointingHandCursor : Qt::ArrowCursor);
  QString tip = item && plot_.data.tooltip ? plot_.data.tooltip(*item) : QString();
  if (plot_.absence_in_view() != plot_.data.absence) tip = literal_html(plot_.data.absence);
  QToolTip::showText(event->globalPosition().toPoint(), tip, this);
}

void Chart::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  if (const auto swept = std::exchange(plot_.swept, std::nullopt)) {
    redraw();
    emit columns_swept(plot_.column_near(std::min(swept->first, swept->second)),
                       plot_.column_near(std::max(swept->first, swept->second)));
  } else if (const auto bar = plot_.item_at(pressed_at_); bar && plot_.data.curve.empty()) {
    emit bar_clicked(*bar);
  }
}

void Chart::contextMenuEvent(QContextMenuEvent* event) {
  offer_to_save(event->globalPos());
}

void Chart::offer_to_save(QPoint on_screen) {
  offer_picture(this, on_screen, plot_.data.title,
                [this](PictureFormat format) { return plot_.picture(format); });
}

void Chart::hover(std::optional<std::size_t> item) {
  if (std::exchange(plot_.hovered, item) != item) redraw();
}

void Chart::redraw() {
  controls_->setVisible(plot_.data.absence.isEmpty() || controls_->layout()->count() > 1);
  controls_->resize(controls_->sizeHint());
  controls_->move(width() - controls_->width(), 0);
  plot_.title_room = controls_->width() - 8;
  plot_.redraw();
}

}  // namespace gprof::gui
