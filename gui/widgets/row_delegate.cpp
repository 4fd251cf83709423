#include "gui/widgets/row_delegate.h"

#include <QPainter>

namespace gprof::gui {

void RowDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const {
  const Theme theme(option.palette);
  const QRect& area = option.rect;
  painter->save();
  painter->setFont(option.font);
  if (option.state.testFlag(QStyle::State_Selected)) {
    const bool focused = option.widget != nullptr && option.widget->hasFocus();
    painter->fillRect(area, blend(theme.base, theme.accent, focused ? 0.28 : 0.17));
  }
  painter->fillRect(area.left(), area.bottom(), area.width(), 1,
                    blend(theme.base, theme.text, 0.06));
  paint_content(*painter, area, index, theme);
  painter->restore();
}

int paint_text(QPainter& painter, const QRect& area, const QString& text, const QColor& colour,
               Qt::Alignment side, Qt::TextElideMode elide) {
  const QFontMetrics metrics = painter.fontMetrics();
  const bool fits = metrics.horizontalAdvance(text) <= area.width();
  const QString fitting = fits ? text : metrics.elidedText(text, elide, area.width());
  painter.setPen(colour);
  painter.drawText(area, static_cast<int>(side | Qt::AlignVCenter), fitting);
  return metrics.horizontalAdvance(fitting);
}

QString elided_paragraph(const QFontMetrics& metrics, QSize area, const QString& text) {
  const auto fits = [&](const QString& words) {
    const QRect needed = metrics.boundingRect(QRect({}, area), Qt::TextWordWrap, words);
    return needed.height() <= area.height() && needed.width() <= area.width();
  };
  if (fits(text)) return text;
  QString kept = metrics.elidedText(text, Qt::ElideRight, area.width());
  for (qsizetype end = text.indexOf(' '); end > 0; end = text.indexOf(' ', end + 1)) {
    const QString longer = text.left(end) + "…";
    if (!fits(longer)) break;
    kept = longer;
  }
  return kept;
}

void paint_paragraph(QPainter& painter, const QRect& area, const QString& text,
                     const QColor& colour) {
  painter.setPen(colour);
  painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap,
                   elided_paragraph(painter.fontMetrics(), area.size(), text));
}

}  // namespace gprof::gui
