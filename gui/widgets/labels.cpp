#include "gui/widgets/labels.h"

#include <QEvent>
#include <QPainter>

#include "gui/widgets/plain_text.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

LineLabel::LineLabel(Tone tone, const QString& text, Qt::TextElideMode elide)
    : tone_(tone), elide_(elide) {
  setTextFormat(Qt::PlainText);
  setText(text);
  if (tone == Tone::kStrong) {
    QFont bold;
    bold.setBold(true);
    setFont(bold);
  }
}

QSize LineLabel::minimumSizeHint() const {
  return {0, fontMetrics().height()};
}

bool LineLabel::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    setToolTip(sizeHint().width() > width() ? literal_html(text()) : QString());
  }
  return QLabel::event(event);
}

void LineLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(tone_ == Tone::kMuted ? Theme(palette()).muted
                                       : palette().color(QPalette::WindowText));
  const bool fits = sizeHint().width() <= width();
  painter.drawText(
      contentsRect(), static_cast<int>(alignment()),
      fits ? text() : fontMetrics().elidedText(text(), elide_, contentsRect().width()));
}

LineLabel* heading_label(const QString& text, double scale) {
  auto* label = new LineLabel(LineLabel::Tone::kStrong, text);
  label->setFont(scaled(label->font(), scale));
  return label;
}

QLabel* paragraph_label(const QString& text) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

}  // namespace gprof::gui
