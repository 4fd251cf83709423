#pragma once

#include <QMap>
#include <QRect>
#include <optional>
#include <vector>

#include "gui/charts/chart_data.h"
#include "gui/charts/picture.h"

class QPainter;

namespace gprof::gui {

struct Theme;

using AxisLabels = QMap<double, QString>;  // by value

// Draws a ChartData: QCustomPlot supplies the axes, the grid and the curve, and this the rest.
class ChartPlot {
 public:
  // The plot covers `parent`, and leaves all input to it.
  explicit ChartPlot(QWidget* parent);

  void redraw();  // takes up the members below, and the parent's size and palette
  QByteArray picture(PictureFormat format);  // with all its rows

  // These go by the last redraw().
  [[nodiscard]] QRect area_of(std::size_t bar) const;  // that stands for it, to point at
  [[nodiscard]] std::optional<std::size_t> item_at(QPoint point) const;  // a bar or a point
  [[nodiscard]] QPointF on_screen(QPointF point) const;
  [[nodiscard]] std::size_t column_near(int x) const;
  [[nodiscard]] int rows_in_view() const { return rows_in_view_; }
  [[nodiscard]] const AxisLabels& x_labels() const { return x_labels_; }
  [[nodiscard]] QString absence_in_view() const;  // elided, in a small plot

  void paint(QPainter& painter) const;

  ChartData data;
  int first_row = 0;
  int title_room = 0;  // kept free at the right of the title
  std::optional<std::size_t> hovered;
  std::optional<std::pair<int, int>> swept;  // from one x to another

 private:
  void lay_out(QSize size);
  QMargins margins_of_rows(QSize size, int top);
  [[nodiscard]] int least_row_height() const;
  [[nodiscard]] QRect absence_area() const;
  [[nodiscard]] QRect bar_rect(const ChartBar& bar) const;
  void paint_heading(QPainter& painter, const Theme& theme) const;
  void paint_bars(QPainter& painter, const Theme& theme) const;
  void paint_points(QPainter& painter, const Theme& theme) const;
  void paint_row_names(QPainter& painter, const Theme& theme) const;
  void paint_mark(QPainter& painter, QPointF point, const QColor& colour, bool with_line) const;

  QCustomPlot* plot_;
  QSize size_;
  QRect area_;  // within the axes
  AxisLabels x_labels_;
  int rows_in_view_ = 0;
  bool saving_ = false;
};

}  // namespace gprof::gui
