#pragma once

#include <QStyledItemDelegate>

#include "gui/widgets/theme.h"

namespace gprof::gui {

// Paints a quiet selection, under which flags and muted text keep their colours.
class RowDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const final;

 protected:
  virtual void paint_content(QPainter& painter, const QRect& area, const QModelIndex& index,
                             const Theme& theme) const = 0;
};

// One line, elided to fit. Returns the width that it took.
int paint_text(QPainter& painter, const QRect& area, const QString& text, const QColor& colour,
               Qt::Alignment side = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);

// As many of its words as fit the area when wrapped, with an ellipsis for the rest.
QString elided_paragraph(const QFontMetrics& metrics, QSize area, const QString& text);

// Wrapped, centred, and elided to fit.
void paint_paragraph(QPainter& painter, const QRect& area, const QString& text,
                     const QColor& colour);

}  // namespace gprof::gui
