#include "gui/overview/history_chart.h"

#include <QHelpEvent>
#include <QPainter>
#include <algorithm>

#include "analyzer/present/history_wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

constexpr int kLeastColumnPixels = 3;
constexpr int kMarkOfWholeWindows = 3;

QColor colour_of_rest(const Theme& theme) {
  return theme.grey(0.35);
}

}  // namespace

HistoryChart::HistoryChart(const Document& document, Selection& selection)
    : windows_(document.analysis.history.windows),
      selection_(selection),
      chart_(analyzer::history_bars(document.analysis.history)) {
  setAccessibleName("Windows");
  setAccessibleDescription(shown(analyzer::contrast_remark(document.analysis.history)));
}

QRect HistoryChart::plot_area() const {
  const int line = fontMetrics().height();
  return {QPoint(fontMetrics().horizontalAdvance("8,888 steps") + 10, line + 8),
          QPoint(width() - 1, height() - line - kMarkOfWholeWindows - 3)};
}

QRect HistoryChart::column_area(Index window) const {
  const QRect plot = plot_area();
  const int across = std::max(static_cast<int>(column_share_ * plot.width()), 2);
  return {plot.left() + qRound(chart_.bars[window].place * (plot.width() - across)), plot.top(),
          across - 1, plot.height()};
}

std::optional<Index> HistoryChart::window_at(QPoint point) const {
  if (shown_.empty() || !plot_area().contains(point)) return std::nullopt;
  return std::ranges::min(shown_, {}, [&](Index window) {
    return std::abs(column_area(window).center().x() - point.x());
  });
}

bool HistoryChart::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const std::optional<Index> at = window_at(static_cast<QHelpEvent*>(event)->pos());
    setToolTip(at ? tooltip_html(analyzer::window_title(windows_[*at]),
                                 analyzer::window_details(windows_[*at]))
                  : QString());
  }
  return QWidget::event(event);
}

void HistoryChart::resizeEvent(QResizeEvent* /*event*/) {
  shown_ = analyzer::bars_to_show(chart_, std::max(plot_area().width() / kLeastColumnPixels, 1));
  column_share_ = analyzer::bar_width(chart_, shown_);
}

void HistoryChart::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Index> at = window_at(event->position().toPoint());
  if (!at || !windows_[*at].is_whole) return;
  emit selection_.view_wanted(View::kTimeline);
  emit selection_.span_wanted(windows_[*at].span);
}

void HistoryChart::paintEvent(QPaintEvent* /*event*/) {
  const Theme theme(palette());
  QPainter painter(this);
  const QRect plot = plot_area();
  const int line = fontMetrics().height();
  for (const Index window : shown_) paint_column(painter, window);
  paint_legend(painter);
  const QRect ages(plot.left(), height() - line, plot.width(), line);
  const QString last = shown(analyzer::format_age(windows_.back().span.start));
  paint_text(painter, ages, shown(analyzer::format_age(windows_.front().span.start)), theme.muted);
  paint_text(painter,
             ages.adjusted(ages.width() - fontMetrics().horizontalAdvance(last) - 1, 0, 0, 0), last,
             theme.muted);
  paint_text(painter, QRect(0, plot.top() + line, plot.left(), line),
             chart_.top ? "a step" : "a window", theme.muted);
  painter.setFont(in_bold(font()));
  paint_text(painter, QRect(0, plot.top(), plot.left(), line),
             chart_.top ? shown(analyzer::format_duration(*chart_.top)) : "100%", theme.text);
}

void HistoryChart::paint_column(QPainter& painter, Index window) const {
  const Theme theme(palette());
  const QRect column = column_area(window);
  const analyzer::HistoryBars::Bar& bar = chart_.bars[window];
  const auto fill = [&](double from, double to, const QColor& colour) {
    const auto y_of = [&](double height) {
      return column.bottom() + 1 - qRound(height * column.height());
    };
    painter.fillRect(column.left(), y_of(to), column.width(), y_of(from) - y_of(to),
                     windows_[window].is_first ? blend(colour, theme.grey(0.12), 0.6) : colour);
  };
  painter.fillRect(column, theme.grey(0.05));
  fill(0, bar.height, colour_of_rest(theme));
  double top = 0;
  for (std::size_t part = 0; part < bar.parts.size(); ++part) {
    fill(top, top + bar.parts[part], theme.kernel(part));
    top += bar.parts[part];
  }
  if (windows_[window].is_whole)
    painter.fillRect(column.left(), column.bottom() + 3, column.width(), kMarkOfWholeWindows,
                     theme.text);
}

void HistoryChart::paint_legend(QPainter& painter) const {
  constexpr int kSquare = 9;
  const Theme theme(palette());
  const int line = fontMetrics().height();
  int left = 0;
  const auto key = [&](const QString& name, const QColor& colour) {
    const QRect words(left + kSquare + 5, 0, width() - left - kSquare - 5, line);
    if (words.width() < fontMetrics().averageCharWidth() * 8) return;
    painter.fillRect(left, (line - kSquare) / 2, kSquare, kSquare, colour);
    left = words.left() + paint_text(painter, words, name, theme.muted) + 14;
  };
  for (std::size_t part = 0; part < chart_.names.size(); ++part)
    key(shown(chart_.names[part]), theme.kernel(part));
  key("the rest", colour_of_rest(theme));
}

}  // namespace gprof::gui
