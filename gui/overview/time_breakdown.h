#pragma once

#include <QWidget>
#include <vector>

#include "gui/document/selection.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// Two bars: the run by its parts, with their figures, and kernel time by kernel.
class TimeBreakdown : public QWidget {
  Q_OBJECT

 public:
  struct Segment {
    std::string name;
    std::string time;
    std::string share;
    double size = 0;
    QColor colour;
    std::optional<Index> kernel;
    QRect area;
  };

  TimeBreakdown(const Document& document, Selection& selection);

  // As they are drawn: the run's parts, then the kernels.
  [[nodiscard]] std::vector<Segment> segments() const;
  [[nodiscard]] std::vector<QRect> legend_cells() const;  // for the names of the run's parts
  [[nodiscard]] QSize sizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Legend {
    std::vector<QRect> cells;
    bool with_shares = false;
    bool in_rows = false;  // too narrow for one row: each time is beside its name, not below
  };

  [[nodiscard]] std::vector<Segment> run_parts(const Theme& theme) const;
  [[nodiscard]] std::vector<Segment> kernel_parts(const Theme& theme) const;
  [[nodiscard]] std::optional<Segment> segment_at(QPoint point) const;
  [[nodiscard]] QRect bar_area(int bar) const;
  [[nodiscard]] Legend lay_out_legend(const std::vector<Segment>& parts) const;
  void paint_legend(QPainter& painter, const std::vector<Segment>& parts, const Theme& theme) const;
  void paint_segment(QPainter& painter, const Segment& segment, const Theme& theme) const;

  const Document& document_;
  Selection& selection_;
};

}  // namespace gprof::gui
