#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "analyzer/queries/step_parts.h"
#include "gui/document/selection.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// A mean steady step by its parts, over a column for each step of the slowest loop. A click on a
// column shows that step on the timeline. The analysis must have steps.
class StepChart : public QWidget {
  Q_OBJECT

 public:
  StepChart(const Document& document, Selection& selection);

  // Where steps outnumber the pixels, a column stands for the longest of several.
  [[nodiscard]] int columns() const;
  [[nodiscard]] QRect column_area(int column) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] QRect bar_area() const;
  [[nodiscard]] QRect plot_area() const;
  [[nodiscard]] QRect part_area(std::size_t part) const;
  [[nodiscard]] Index step_of(int column) const;
  [[nodiscard]] std::optional<Index> step_at(QPoint point) const;
  [[nodiscard]] QString tooltip_at(QPoint point) const;
  void paint_parts(QPainter& painter, const Theme& theme) const;
  void paint_steps(QPainter& painter, const Theme& theme) const;

  const Document& document_;
  Selection& selection_;
  const analyzer::Loop& loop_;
  std::vector<analyzer::StepPart> parts_;
};

}  // namespace gprof::gui
