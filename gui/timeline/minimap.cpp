#include "gui/timeline/minimap.h"

#include <QMouseEvent>
#include <QPainter>

#include "analyzer/text/units.h"
#include "gui/timeline/event_colours.h"
#include "gui/timeline/lane_layout.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {

Minimap::Minimap(TimelineCanvas& canvas) : canvas_(canvas) {
  setAccessibleName("Whole run");
  setToolTip("The whole run. Click or drag to move the view.");
  setFixedHeight(fontMetrics().height() + 6);
  connect(&canvas, &TimelineCanvas::view_changed, this, qOverload<>(&QWidget::update));
}

void Minimap::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) strip_axis_ = nullptr;
  QWidget::changeEvent(event);
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
  const Scene& scene = canvas_.scene();
  const TimeScale whole = whole_run();
  if (strip_axis_ != whole.axis || strip_.width() != qRound(whole.width)) draw_strip(whole);

  const Theme theme(palette());
  const int left = scene.area.left();
  QPainter painter(this);
  painter.fillRect(rect(), blend(theme.base, theme.text, 0.04));
  painter.fillRect(0, 0, width(), 1, theme.rule);
  const auto in_view = static_cast<Time>(std::min(scene.scale.length, 4e18));
  const bool folded = scene.scale.axis->folds().overlap(scene.scale.window()) > 0;
  const int indent = fontMetrics().height() + 4;
  paint_text(painter, QRect(indent, 0, left - indent, height()),
             shown(analyzer::format_duration(in_view) + (folded ? " + pauses" : " in view")),
             theme.muted);
  painter.drawImage(QRect(left, 5, strip_.width(), height() - 9), strip_);

  if (scene.range) {
    painter.fillRect(QRectF(left + whole.x_of(scene.range->start), height() - 3,
                            std::max(whole.width_of(*scene.range), 2.0), 3),
                     theme.accent);
  }

  constexpr double kNarrowestFrame = 6;
  const double pixels_per_ns = whole.width / whole.length;
  const double frame_width = std::max(scene.scale.length * pixels_per_ns, kNarrowestFrame);
  const double middle = (scene.scale.start + scene.scale.length / 2 - whole.start) * pixels_per_ns;
  QColor veil = theme.accent;
  veil.setAlpha(28);
  painter.setPen(theme.accent);
  painter.setBrush(veil);
  painter.drawRect(left + qRound(middle - frame_width / 2), 1, qRound(frame_width) - 1,
                   height() - 2);
}

void Minimap::mousePressEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  const Scene& scene = canvas_.scene();
  const Time time = whole_run().time_at(event->position().x() - scene.area.left());
  canvas_.pan(scene.scale.x_of(time) - scene.scale.width / 2);
}

TimeScale Minimap::whole_run() const {
  TimeScale scale = canvas_.scene().scale;
  scale.show_whole_run();
  return scale;
}

void Minimap::draw_strip(const TimeScale& scale) {
  const Document& document = canvas_.scene().document;
  const Theme theme(palette());
  strip_axis_ = scale.axis;
  strip_ = QImage(qRound(scale.width), 1, QImage::Format_ARGB32_Premultiplied);
  strip_.fill(Qt::transparent);
  QPainter painter(&strip_);
  for (const analyzer::Track& track : document.tracks) {
    if (track.kind != TrackKind::kStream) continue;
    for (const Piece& piece : lay_out_lane(track.lanes.front(), scale)) {
      painter.fillRect(QRectF(piece.left, 0, piece.right - piece.left, 1),
                       colour_of(document, {track.kind, piece.row}, theme));
    }
  }
}

}  // namespace gprof::gui
