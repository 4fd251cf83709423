#pragma once

#include <QWidget>
#include <optional>

#include "analyzer/queries/history_bars.h"
#include "gui/document/selection.h"

namespace gprof::gui {

// A watched job's step over the hours: a column for each window, stacked by its costliest lines. A
// click on one that is kept whole shows it on the timeline. The analysis must have windows.
class HistoryChart : public QWidget {
  Q_OBJECT

 public:
  HistoryChart(const Document& document, Selection& selection);

  [[nodiscard]] QRect column_area(Index window) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] QRect plot_area() const;
  [[nodiscard]] std::optional<Index> window_at(QPoint point) const;
  void paint_column(QPainter& painter, Index window) const;
  void paint_legend(QPainter& painter) const;

  const std::vector<analyzer::WatchedWindow>& windows_;
  Selection& selection_;
  const analyzer::HistoryBars chart_;
  std::vector<Index> shown_;  // where windows outnumber the pixels, the slowest of each stretch
  double column_share_ = 0;
};

}  // namespace gprof::gui
