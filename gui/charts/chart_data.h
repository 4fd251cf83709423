// All that a chart shows. Its text is plain.
#pragma once

#include <QColor>
#include <QLineF>
#include <QPointF>
#include <QString>
#include <functional>
#include <optional>
#include <vector>

class QPainter;
class QRect;

namespace gprof::gui {

struct Theme;

struct ChartAxis {
  enum class Steps { kDecimal, kWhole, kBinary, kLogarithmic };

  double low = 0;
  double high = 1;
  Steps steps = Steps::kDecimal;
  std::function<QString(double)> label;
  QString title;

  [[nodiscard]] double share_at(double value) const;  // 0 at `low`, and 1 at `high`
  // Round values within the axis: no more than about `most`.
  [[nodiscard]] std::vector<double> ticks(int most) const;
};

struct ChartBar {
  // Along the x axis for columns. For rows, row N reaches from N to N + 1.
  double from = 0;
  double to = 1;
  double value = 0;
  QColor colour;
  QString text;  // after a row's bar
  bool selected = false;
};

struct ChartPoint {
  QPointF at;
  double radius = 4;
  QColor colour;
  std::size_t item = 0;  // what tooltips and clicks know it by
  bool selected = false;
};

// It is straight on the screen, whatever the scales.
struct ChartLine {
  QLineF along;
  QColor colour;
  QString text;
};

struct ChartData {
  enum class Form { kRows, kColumns, kCurve, kPoints, kDrawing };

  Form form = Form::kColumns;
  QString title;
  QString subtitle;
  QString hint;             // after the subtitle, on the screen only
  QString absence;          // if there is any, it is shown in place of the plot
  bool of_a_whole = false;  // rows hold shares, each on a track that stands for 100%
  ChartAxis x;
  ChartAxis y;  // not for rows
  std::vector<ChartBar> bars;
  std::vector<QString> row_names;
  std::vector<QPointF> curve;   // each value holds back to the point before it
  std::optional<QPointF> mark;  // on the curve
  std::vector<ChartPoint> points;
  std::vector<ChartLine> lines;                                        // behind the points
  std::function<void(QPainter&, const QRect&, const Theme&)> drawing;  // in place of any axes
  std::vector<std::pair<QString, QColor>> legend;
  // Rich text, for a bar or a point.
  std::function<QString(std::size_t)> tooltip;

  // Returns where the new row begins, for its bars.
  double add_row(const QString& name) {
    row_names.push_back(name);
    return static_cast<double>(row_names.size() - 1);
  }
};

ChartAxis duration_axis(double longest);
ChartAxis count_axis(double most);
ChartAxis share_axis();

}  // namespace gprof::gui
