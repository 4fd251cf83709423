#include "gui/source/hanging_layout.h"

#include <QTextBlock>
#include <algorithm>

namespace gprof::gui {
namespace {

void wrap_with_indent(QTextLayout& layout, double indent) {
  const QRectF first = layout.lineAt(0).rect();
  const double pitch = layout.lineAt(1).y() - first.y();
  layout.beginLayout();
  for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
    const double shift = line.lineNumber() == 0 ? 0 : indent;
    line.setLeadingIncluded(true);
    line.setLineWidth(first.width() - shift);
    line.setPosition(first.topLeft() + QPointF(shift, pitch * line.lineNumber()));
  }
  layout.endLayout();
}

}  // namespace

QRectF HangingLayout::blockBoundingRect(const QTextBlock& block) const {
  constexpr int kExtraBlanks = 4;
  const QRectF plain = QPlainTextDocumentLayout::blockBoundingRect(block);
  if (!block.isValid()) return plain;
  QTextLayout& layout = *block.layout();
  if (layout.lineCount() < 2 || layout.lineAt(1).x() != layout.lineAt(0).x()) return plain;

  const QString text = block.text();
  const auto blanks = std::ranges::find_if(text, [](QChar c) { return c != ' '; }) - text.begin();
  const double blank = QFontMetricsF(document()->defaultFont()).horizontalAdvance(' ');
  wrap_with_indent(layout, std::min(blank * static_cast<double>(blanks + kExtraBlanks),
                                    layout.lineAt(0).width() / 3));
  if (block.lineCount() != layout.lineCount()) {
    QTextBlock(block).setLineCount(layout.lineCount());
    // Qt's own layout is as lazy, and tells the scroll bar in the same way.
    emit const_cast<HangingLayout*>(this)->documentSizeChanged(documentSize());
  }
  return QPlainTextDocumentLayout::blockBoundingRect(block);
}

}  // namespace gprof::gui
