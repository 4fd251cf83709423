#pragma once

#include "gui/charts/picture.h"
#include "gui/timeline/scene.h"

namespace gprof::gui {

// Shows a scene in a QCustomPlot, which supplies the axis and the grid. No header includes
// qcustomplot.h, which is slow to compile.
class ScenePlot {
 public:
  // The plot covers `parent`, and leaves all input to it.
  ScenePlot(Scene& scene, QWidget* parent);

  // Takes up the scene, and the parent's size and palette. Calls in quick succession paint once.
  void redraw();
  QByteArray picture(PictureFormat format);

 private:
  Scene& scene_;
  QCustomPlot* plot_;
};

}  // namespace gprof::gui
