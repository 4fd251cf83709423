#pragma once

#include <QImage>
#include <QWidget>

#include "gui/timeline/timeline_canvas.h"

namespace gprof::gui {

// The whole run's GPU work in one strip, with a frame around the part in view. Dragging moves it.
class Minimap : public QWidget {
  Q_OBJECT

 public:
  explicit Minimap(TimelineCanvas& canvas);

 protected:
  void changeEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] TimeScale whole_run() const;
  void draw_strip(const TimeScale& scale);

  TimelineCanvas& canvas_;
  QImage strip_;  // kept, since it covers every stream and does not change as the view moves
  const analyzer::FoldedTime* strip_axis_ = nullptr;
};

}  // namespace gprof::gui
