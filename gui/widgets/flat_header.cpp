#include "gui/widgets/flat_header.h"

#include <QPainter>
#include <array>

#include "gui/widgets/theme.h"

namespace gprof::gui {

FlatHeader::FlatHeader() : QHeaderView(Qt::Horizontal) {
  setSectionsClickable(true);
  setSectionsMovable(true);
}

void FlatHeader::paintSection(QPainter* painter, const QRect& area, int section) const {
  const Theme theme(palette());
  const bool sorted = section == sortIndicatorSection();
  const bool left = is_text(section);
  painter->fillRect(area, theme.base);
  painter->fillRect(area.left(), area.bottom(), area.width(), 1, theme.rule);
  painter->setFont(font());
  painter->setPen(sorted ? theme.text : theme.muted);
  QRect text;
  painter->drawText(area.adjusted(left_padding(section, left), 0, -kCellPadding, -4),
                    (left ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignBottom, title(section),
                    &text);
  if (!sorted) return;

  constexpr std::array<QPointF, 3> kArrow = {{{-3.5, -2}, {3.5, -2}, {0, 2.5}}};
  painter->setRenderHint(QPainter::Antialiasing);
  painter->translate(left ? text.right() + 8 : text.left() - 6,
                     text.bottom() + 1 - fontMetrics().height() / 2.0);
  if (sortIndicatorOrder() == Qt::AscendingOrder) painter->rotate(180);
  painter->setPen(Qt::NoPen);
  painter->setBrush(theme.accent);
  painter->drawPolygon(kArrow.data(), kArrow.size());
}

QSize FlatHeader::sectionSizeFromContents(int section) const {
  return fontMetrics().size(0, title(section)) +
         QSize(left_padding(section, is_text(section)) + kCellPadding + 5, 8);
}

bool FlatHeader::is_text(int section) const {
  const int alignment = model()->headerData(section, Qt::Horizontal, Qt::TextAlignmentRole).toInt();
  return (alignment & Qt::AlignRight) == 0;
}

QString FlatHeader::title(int section) const {
  return model()->headerData(section, Qt::Horizontal).toString();
}

}  // namespace gprof::gui
