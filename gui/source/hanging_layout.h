#pragma once

#include <QPlainTextDocumentLayout>

namespace gprof::gui {

// Indents the rest of a wrapped line beyond its start, so that it can't be taken for a new one.
// Qt's layout for plain text ignores a block's format, and that for rich text is slow on a big
// file.
class HangingLayout : public QPlainTextDocumentLayout {
 public:
  using QPlainTextDocumentLayout::QPlainTextDocumentLayout;

  // An editor asks for this before it paints a block or finds a place in it.
  [[nodiscard]] QRectF blockBoundingRect(const QTextBlock& block) const override;
};

}  // namespace gprof::gui
