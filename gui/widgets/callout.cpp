#include "gui/widgets/callout.h"

#include <QPainter>

#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

constexpr int kCalloutPadding = 7;

}  // namespace

Callout::Callout() {
  set_severity(std::nullopt);
}

void Callout::set_severity(std::optional<analyzer::Severity> severity) {
  severity_ = severity;
  const int flag = severity ? fontMetrics().height() + kCalloutPadding : 0;
  setContentsMargins(kCalloutPadding + 2 + flag, kCalloutPadding, kCalloutPadding, kCalloutPadding);
  update();
}

void Callout::paintEvent(QPaintEvent* /*event*/) {
  const Theme theme(palette());
  const QColor colour = severity_ ? theme.of(*severity_) : theme.muted;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(blend(theme.base, colour, 0.4));
  painter.setBrush(blend(theme.base, colour, 0.08));
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
  if (!severity_) return;
  const int side = fontMetrics().height();
  paint_flag(painter, QRectF(kCalloutPadding + 2, kCalloutPadding, side, side), *severity_, theme);
}

}  // namespace gprof::gui
