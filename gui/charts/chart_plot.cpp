#include "gui/charts/chart_plot.h"

#include <qcustomplot.h>

#include <limits>

#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

constexpr int kChartPadding = 10;

class ChartMarks : public QCPLayerable {
 public:
  ChartMarks(QCustomPlot* plot, const ChartPlot& chart)
      : QCPLayerable(plot, "legend"), chart_(chart) {}

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
    painter->setAntialiasing(false);
  }
  void draw(QCPPainter* painter) override { chart_.paint(*painter); }

 private:
  const ChartPlot& chart_;
};

// Leaves out each label that would touch the one before it. `length` is the axis's, in pixels.
AxisLabels labels_that_fit(const ChartAxis& axis, Qt::Orientation way, int most_ticks, int length,
                           const QFontMetrics& metrics) {
  AxisLabels labels;
  double free_from = -std::numeric_limits<double>::infinity();
  for (const double tick : axis.label ? axis.ticks(most_ticks) : std::vector<double>()) {
    const QString label = axis.label(tick);
    const double middle = axis.share_at(tick) * length;
    const int size =
        way == Qt::Horizontal ? metrics.horizontalAdvance(label + ' ') : metrics.ascent();
    if (middle - size / 2.0 < free_from) continue;
    labels[tick] = label;
    free_from = middle + size / 2.0;
  }
  return labels;
}

int widest_of(const AxisLabels& labels, const QFontMetrics& metrics) {
  int widest = 0;
  for (const QString& label : labels) widest = std::max(widest, metrics.horizontalAdvance(label));
  return widest;
}

void set_up_axis(QCPAxis& axis, const ChartAxis& wanted, const AxisLabels& labels,
                 const QWidget& parent) {
  const Theme theme(parent.palette());
  axis.ticker().staticCast<QCPAxisTickerText>()->setTicks(labels);
  axis.setScaleType(QCPAxis::stLinear);
  axis.setRange(wanted.low, wanted.high);
  if (wanted.steps == ChartAxis::Steps::kLogarithmic) axis.setScaleType(QCPAxis::stLogarithmic);
  axis.setLabel(wanted.title);
  axis.setLabelFont(parent.font());
  axis.setLabelColor(theme.muted);
  axis.setTickLabelFont(parent.font());
  axis.setTickLabelColor(theme.muted);
  axis.setTickPen(theme.border);
  axis.setBasePen(axis.orientation() == Qt::Horizontal ? QPen(theme.border) : QPen(Qt::NoPen));
  axis.grid()->setPen(blend(theme.base, theme.text, 0.07));
}

}  // namespace

ChartPlot::ChartPlot(QWidget* parent) : plot_(new QCustomPlot(parent)) {
  plot_->setAttribute(Qt::WA_TransparentForMouseEvents);
  plot_->setFocusPolicy(Qt::NoFocus);
  plot_->axisRect()->setAutoMargins(QCP::msNone);
  plot_->axisRect()->setMinimumSize(1, 1);
  plot_->layer("overlay")->setMode(QCPLayer::lmLogical);
  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
    axis->setTicker(QSharedPointer<QCPAxisTickerText>::create());
    axis->setSubTicks(false);
    axis->setTickLength(0, axis == plot_->xAxis ? 3 : 0);
    axis->setTickLabelPadding(axis == plot_->xAxis ? 2 : 6);
    axis->setLabelPadding(1);
    axis->grid()->setZeroLinePen(Qt::NoPen);
  }
  plot_->addGraph()->setLineStyle(QCPGraph::lsStepRight);
  new ChartMarks(plot_, *this);
}

void ChartPlot::redraw() {
  const QWidget& parent = *plot_->parentWidget();
  plot_->setBufferDevicePixelRatio(parent.devicePixelRatioF());
  plot_->setGeometry(parent.rect());
  lay_out(parent.size());
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

QByteArray ChartPlot::picture(PictureFormat format) {
  constexpr int kMostRowsSaved = 200;
  const int rows = std::min(static_cast<int>(data.row_names.size()), kMostRowsSaved);
  const QSize size = size_.expandedTo(
      {720, std::max(300, rows * least_row_height() + 6 * plot_->fontMetrics().height())});
  hovered.reset();
  const int first = std::exchange(first_row, 0);
  lay_out(size);
  saving_ = true;
  QByteArray bytes = picture_of(*plot_, size, format);
  saving_ = false;
  first_row = first;
  redraw();
  return bytes;
}

void ChartPlot::lay_out(QSize size) {
  const QWidget& parent = *plot_->parentWidget();
  const Theme theme(parent.palette());
  const QFontMetrics metrics = parent.fontMetrics();
  const bool rows = data.form == ChartData::Form::kRows;
  const int line = metrics.height();
  size_ = size;
  QMargins margins(0, kChartPadding + 2 * line + 10, kChartPadding + 14,
                   line + 10 + (data.x.title.isEmpty() ? 0 : line));
  const int height = size.height() - margins.top() - margins.bottom();
  const AxisLabels y_labels =
      labels_that_fit(data.y, Qt::Vertical, std::min(height / (line * 3 / 2), 7), height, metrics);
  set_up_axis(*plot_->yAxis, data.y, y_labels, parent);
  margins.setLeft(kChartPadding + 6 + widest_of(y_labels, metrics));
  if (rows) margins = margins_of_rows(size, margins.top());
  if (data.drawing) margins = {kChartPadding, margins.top(), kChartPadding, kChartPadding};
  area_ = QRect({}, size).marginsRemoved(margins);
  const int letters = data.form == ChartData::Form::kCurve ? 7 : 10;  // for each label
  const int most = area_.width() / (metrics.averageCharWidth() * letters);
  x_labels_ = labels_that_fit(data.x, Qt::Horizontal, most, area_.width(), metrics);
  if (const int room = area_.width() / (widest_of(x_labels_, metrics) + line); room < most) {
    x_labels_ = labels_that_fit(data.x, Qt::Horizontal, room, area_.width(), metrics);
  }
  set_up_axis(*plot_->xAxis, data.x, x_labels_, parent);

  plot_->setBackground(theme.base);
  plot_->axisRect()->setMargins(margins);
  // Each row's value is written beside it, so rows need no scale.
  const bool has_axes = data.absence.isEmpty() && !rows && !data.drawing;
  plot_->xAxis->setVisible(has_axes);
  plot_->yAxis->setVisible(has_axes);
  plot_->xAxis->grid()->setVisible(false);
  QCPGraph& curve = *plot_->graph();
  curve.data()->clear();
  for (const QPointF& point : data.curve) curve.addData(point.x(), point.y());
  curve.setPen(QPen(theme.accent, 1.6));
  QColor fill = theme.accent;
  fill.setAlpha(30);
  curve.setBrush(fill);
}

QMargins ChartPlot::margins_of_rows(QSize size, int top) {
  const QFontMetrics metrics = plot_->parentWidget()->fontMetrics();
  int names = 0;
  int texts = 0;
  for (const QString& name : data.row_names) {
    names = std::max(names, metrics.horizontalAdvance(name));
  }
  for (const ChartBar& bar : data.bars)
    texts = std::max(texts, metrics.horizontalAdvance(bar.text));

  const int rows = static_cast<int>(data.row_names.size());
  int room = size.height() - top - 6;
  if (rows * least_row_height() > room) room -= metrics.height();  // to say that there are more
  rows_in_view_ = std::min(std::max(room / least_row_height(), 1), rows);
  first_row = std::clamp(first_row, 0, rows - rows_in_view_);
  const int height = std::min(room, rows_in_view_ * least_row_height() * 7 / 4);
  return {std::min(names + 2, size.width() * 9 / 20) + 2 * kChartPadding, top,
          texts + kChartPadding + 6, size.height() - top - std::max(height, 1)};
}

int ChartPlot::least_row_height() const {
  const int line = plot_->parentWidget()->fontMetrics().height();
  const bool in_pairs = std::ranges::any_of(data.bars, [](const ChartBar& bar) {
    return bar.to - bar.from < 0.5 && !bar.text.isEmpty();
  });
  return in_pairs ? 2 * line + 6 : line + 2;
}

QRect ChartPlot::bar_rect(const ChartBar& bar) const {
  // What is not 0 never looks it.
  const auto length = [&](const ChartAxis& axis, int room) {
    return bar.value > 0 ? std::max(qRound(std::min(axis.share_at(bar.value), 1.0) * room), 2) : 0;
  };
  if (data.form == ChartData::Form::kRows) {
    const double row_height = 1.0 * area_.height() / std::max(rows_in_view_, 1);
    return {area_.left(), area_.top() + qRound((bar.from - first_row) * row_height),
            length(data.x, area_.width()), qRound((bar.to - bar.from) * row_height)};
  }
  const int left = qRound(data.x.share_at(bar.from) * area_.width());
  const int width = qRound(data.x.share_at(bar.to) * area_.width()) - left;
  const int gap = width > 3 ? std::max(width / 8, 1) : 0;
  const int height = length(data.y, area_.height());
  return {area_.left() + left + gap / 2, area_.bottom() + 1 - height, std::max(width - gap, 1),
          height};
}

QRect ChartPlot::area_of(std::size_t bar) const {
  const QRect own = bar_rect(data.bars[bar]);
  if (data.form != ChartData::Form::kRows) {
    return {own.left(), area_.top(), own.width(), area_.height()};
  }
  return area_.contains(area_.left(), own.center().y())
             ? QRect(0, own.top() - 1, size_.width(), own.height() + 2)
             : QRect();
}

std::optional<std::size_t> ChartPlot::item_at(QPoint point) const {
  if (data.form == ChartData::Form::kCurve) {
    if (data.curve.empty() || !area_.contains(point)) return std::nullopt;
    const double x = plot_->xAxis->pixelToCoord(point.x());
    return std::ranges::lower_bound(data.curve.begin(), data.curve.end() - 1, x, {}, &QPointF::x) -
           data.curve.begin();
  }
  if (data.form == ChartData::Form::kPoints) {
    const auto distance = [&](const ChartPoint& each) {
      return QLineF(on_screen(each.at), point).length();
    };
    const auto nearest = std::ranges::min_element(data.points, {}, distance);
    if (nearest == data.points.end() || distance(*nearest) > nearest->radius + 4)
      return std::nullopt;
    return nearest->item;
  }
  // Where several columns share a pixel, the tallest is the one that is seen.
  std::optional<std::size_t> found;
  for (std::size_t bar = 0; bar < data.bars.size(); ++bar) {
    if (!area_of(bar).adjusted(-1, 0, 1, 0).contains(point)) continue;
    if (!found || data.bars[bar].value > data.bars[*found].value) found = bar;
  }
  return found;
}

std::size_t ChartPlot::column_near(int x) const {
  return std::ranges::upper_bound(data.bars.begin(), data.bars.end() - 1,
                                  plot_->xAxis->pixelToCoord(x), {}, &ChartBar::to) -
         data.bars.begin();
}

QString ChartPlot::absence_in_view() const {
  return elided_paragraph(plot_->parentWidget()->fontMetrics(), absence_area().size(),
                          data.absence);
}

QRect ChartPlot::absence_area() const {
  const int top = kChartPadding + plot_->parentWidget()->fontMetrics().height();
  return QRect({}, size_).adjusted(kChartPadding, top, -kChartPadding, 0);
}

void ChartPlot::paint(QPainter& painter) const {
  const QWidget& parent = *plot_->parentWidget();
  const Theme theme(parent.palette());
  painter.setFont(parent.font());
  paint_heading(painter, theme);
  if (!data.absence.isEmpty()) {
    return paint_paragraph(painter, absence_area(), data.absence, theme.muted);
  }
  paint_bars(painter, theme);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  paint_points(painter, theme);
  if (data.drawing) data.drawing(painter, area_, theme);
  painter.restore();
  if (data.form == ChartData::Form::kRows) paint_row_names(painter, theme);
  if (hovered && !data.curve.empty())
    paint_mark(painter, data.curve[*hovered], theme.accent, false);
  if (data.mark) paint_mark(painter, *data.mark, theme.text, true);
  if (!swept) return;
  QColor veil = theme.accent;
  veil.setAlpha(50);
  painter.fillRect(
      QRect(QPoint(swept->first, 0), QPoint(swept->second, size_.height())).normalized() & area_,
      veil);
}

void ChartPlot::paint_heading(QPainter& painter, const Theme& theme) const {
  const int line = painter.fontMetrics().height();
  QRect row(kChartPadding, kChartPadding - 2, size_.width() - 2 * kChartPadding, line);
  const QFont plain = painter.font();
  painter.setFont(in_bold(plain));
  paint_text(painter, row.adjusted(0, 0, -title_room, 0), data.title, theme.text);
  painter.setFont(plain);
  row.translate(0, line + 2);
  for (auto entry = data.legend.rbegin(); entry != data.legend.rend(); ++entry) {
    const int used = paint_text(painter, row, entry->first, theme.muted, Qt::AlignRight);
    painter.fillRect(row.right() - used - 14, row.center().y() - 4, 10, 10, entry->second);
    row.setRight(row.right() - used - 26);
  }
  paint_text(painter, row, data.subtitle + (saving_ ? "" : data.hint), theme.muted);
}

void ChartPlot::paint_bars(QPainter& painter, const Theme& theme) const {
  for (std::size_t at = 0; at < data.bars.size(); ++at) {
    const ChartBar& bar = data.bars[at];
    const QRect band = area_of(at);
    if (band.isEmpty()) continue;
    const bool selected = bar.selected && !saving_;
    if (selected && data.form == ChartData::Form::kColumns) {
      // A band behind it would look like more of the bar.
      painter.fillRect(QRect(band.left() - 1, bar_rect(bar).top() - 5, band.width() + 2, 3),
                       theme.text);
    } else if (selected || hovered == at) {
      painter.fillRect(band, blend(theme.base, theme.accent, selected ? 0.17 : 0.08));
    }
    const QRect box = bar_rect(bar);
    if (data.of_a_whole) {
      painter.fillRect(QRect(box.topLeft(), QSize(area_.width(), box.height())), theme.rule);
    }
    if (!box.isEmpty()) painter.fillRect(box, bar.colour);
    if (bar.text.isEmpty()) continue;
    const int left = (data.of_a_whole ? area_.right() : box.right()) + 7;
    const int line = painter.fontMetrics().height();
    paint_text(painter, QRect(left, box.center().y() - line / 2, size_.width() - left, line + 1),
               bar.text, bar.value > 0 ? theme.text : theme.muted);
  }
}

QPointF ChartPlot::on_screen(QPointF point) const {
  return plot_->graph()->coordsToPixels(point.x(), point.y());
}

void ChartPlot::paint_points(QPainter& painter, const Theme& theme) const {
  const QFontMetrics metrics = painter.fontMetrics();
  for (const ChartLine& line : data.lines) {
    const QLineF along(on_screen(line.along.p1()), on_screen(line.along.p2()));
    painter.setPen(QPen(line.colour, 1.2));
    painter.drawLine(along);
    // A slope is named above its foot. A level line is named before its start, where no point can
    // be, or else above it.
    const int width = metrics.horizontalAdvance(line.text) + 2;
    QRect text(14, -metrics.height() - 1, width, metrics.height());
    if (line.along.dy() == 0 && along.x1() - area_.left() > width + 6)
      text.moveTopLeft({-width - 6, -metrics.height() * 2 / 3});
    painter.save();
    painter.translate(along.p1());
    painter.rotate(-along.angle());
    paint_text(painter, text, line.text, theme.muted);
    painter.restore();
  }
  for (const bool selected : {false, true}) {
    for (const ChartPoint& point : data.points) {
      if (point.selected != selected) continue;
      painter.setPen(theme.base);
      painter.setBrush(point.colour);
      painter.drawEllipse(on_screen(point.at), point.radius, point.radius);
      if ((!selected || saving_) && hovered != point.item) continue;
      painter.setPen(QPen(theme.text, 1.5));
      painter.setBrush(Qt::NoBrush);
      painter.drawEllipse(on_screen(point.at), point.radius + 3, point.radius + 3);
    }
  }
}

void ChartPlot::paint_row_names(QPainter& painter, const Theme& theme) const {
  for (int row = 0; row < rows_in_view_; ++row) {
    const QRect line(kChartPadding, area_.top() + row * area_.height() / rows_in_view_,
                     area_.left() - 2 * kChartPadding, area_.height() / rows_in_view_);
    paint_text(painter, line, data.row_names[first_row + row], theme.text, Qt::AlignLeft,
               Qt::ElideMiddle);
  }
  if (rows_in_view_ == std::ssize(data.row_names)) return;
  paint_text(painter,
             QRect(kChartPadding, area_.bottom() + 3, size_.width() - 2 * kChartPadding,
                   painter.fontMetrics().height()),
             QString("%1 to %2 of %3; scroll for the rest")
                 .arg(first_row + 1)
                 .arg(first_row + rows_in_view_)
                 .arg(data.row_names.size()),
             theme.muted, Qt::AlignRight);
}

void ChartPlot::paint_mark(QPainter& painter, QPointF point, const QColor& colour,
                           bool with_line) const {
  const QPointF at = on_screen(point);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(colour, 1, Qt::DotLine));
  if (with_line) painter.drawLine(at, QPointF(at.x(), area_.bottom()));
  painter.setPen(QPen(plot_->parentWidget()->palette().base(), 1.5));
  painter.setBrush(colour);
  painter.drawEllipse(at, 4.5, 4.5);
  painter.restore();
}

}  // namespace gprof::gui
