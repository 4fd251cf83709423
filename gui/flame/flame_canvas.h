#pragma once

#include <QAbstractScrollArea>
#include <optional>
#include <vector>

#include "analyzer/queries/flame.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// One flame graph, with its root at the top. Painting costs by the boxes that are a pixel wide.
class FlameCanvas : public QAbstractScrollArea {
  Q_OBJECT

 public:
  explicit FlameCanvas(const QString& name);

  // `absence` is shown if it has no boxes. `code` has the text of each label's line, or is empty.
  void show_flame(analyzer::Flame flame, std::vector<QString> code, const QString& absence);
  // Fades what does not match, and returns the share of the time that does.
  double search(const std::string& text);

  [[nodiscard]] const analyzer::Flame& flame() const { return flame_; }
  [[nodiscard]] QRectF area_of(analyzer::Index box) const;  // in the viewport

 signals:
  void chosen(gprof::analyzer::Index box);
  void timeline_wanted();  // for the box that was chosen last

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  [[nodiscard]] int row_height() const { return fontMetrics().height() + 5; }
  [[nodiscard]] std::optional<analyzer::Index> box_at(QPointF point) const;
  [[nodiscard]] QColor colour_of(const analyzer::FlameBox& box, const Theme& theme) const;
  [[nodiscard]] analyzer::Index neighbour(int key) const;
  void paint_words(QPainter& painter, const analyzer::FlameBox& box, QRect room,
                   const QColor& fill) const;
  void fit_scroll_bar();
  void choose(analyzer::Index box);
  void zoom_to(analyzer::Index box);

  analyzer::Flame flame_;
  std::vector<QString> code_;
  analyzer::FlameMatches matches_;
  analyzer::Index zoomed_ = 0;  // the box that fills the width
  std::optional<analyzer::Index> selected_;
};

}  // namespace gprof::gui
