#include "gui/timeline/scene_plot.h"

#include <qcustomplot.h>

#include "gui/timeline/ruler.h"
#include "gui/timeline/scene_painter.h"

namespace gprof::gui {
namespace {

// All events are this one layerable: an item for each would cost by the event.
class SceneLayerable : public QCPLayerable {
 public:
  SceneLayerable(QCustomPlot* plot, Scene& scene) : QCPLayerable(plot, "main"), scene_(scene) {}

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
    painter->setAntialiasing(false);
  }

  void draw(QCPPainter* painter) override {
    painter->setFont(mParentPlot->font());
    scene_.handles = paint_scene(*painter, scene_, Theme(mParentPlot->palette()));
  }

 private:
  Scene& scene_;
};

}  // namespace

ScenePlot::ScenePlot(Scene& scene, QWidget* parent)
    : scene_(scene), plot_(new QCustomPlot(parent)) {
  plot_->setAttribute(Qt::WA_TransparentForMouseEvents);
  plot_->setFocusPolicy(Qt::NoFocus);
  plot_->axisRect()->setAutoMargins(QCP::msNone);
  plot_->axisRect()->setMinimumSize(1, 1);
  plot_->layer("overlay")->setMode(QCPLayer::lmLogical);  // spares a buffer that nothing uses
  plot_->xAxis->setVisible(false);
  plot_->yAxis->setVisible(false);

  QCPAxis* ruler = plot_->xAxis2;
  ruler->setVisible(true);
  ruler->setTicker(QSharedPointer<QCPAxisTickerText>::create());
  ruler->setSubTicks(false);
  ruler->setTickLength(0, 3);
  ruler->setTickLabelPadding(1);
  ruler->grid()->setVisible(true);
  ruler->grid()->setZeroLinePen(Qt::NoPen);
  new SceneLayerable(plot_, scene);
}

void ScenePlot::redraw() {
  const QWidget& parent = *plot_->parentWidget();
  const Theme theme(parent.palette());
  plot_->setBackground(theme.base);
  plot_->axisRect()->setMargins({scene_.area.left(), scene_.area.top(), 0, 0});

  const TimeScale& scale = scene_.scale;
  QMap<double, QString> labels;
  for (const Tick& tick : ruler_ticks(scale, parent.fontMetrics().averageCharWidth() * 19)) {
    labels[static_cast<double>(scale.axis->folded(tick.time))] = QString::fromStdString(tick.label);
  }
  QCPAxis* ruler = plot_->xAxis2;
  ruler->ticker().staticCast<QCPAxisTickerText>()->setTicks(labels);
  ruler->setRange(scale.start, scale.start + scale.length);
  ruler->setTickLabelFont(parent.font());
  ruler->setTickLabelColor(theme.muted);
  ruler->setBasePen(theme.rule);
  ruler->setTickPen(theme.muted);
  ruler->grid()->setPen(blend(theme.base, theme.text, 0.05));

  plot_->setBufferDevicePixelRatio(parent.devicePixelRatioF());
  plot_->setGeometry(parent.rect());
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

QByteArray ScenePlot::picture(PictureFormat format) {
  return picture_of(*plot_, plot_->size(), format);
}

}  // namespace gprof::gui
