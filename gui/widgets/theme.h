// Every colour of the app, derived from the palette so that light and dark both work.
#pragma once

#include <QColor>
#include <QPalette>
#include <cstddef>

#include "analyzer/rules/finding.h"

class QPainter;
class QRectF;

namespace gprof::gui {

// `share` of `to`, and the rest of `from`.
QColor blend(const QColor& from, const QColor& to, double share);

// Black or white, whichever reads better on `fill`.
QColor ink_on(const QColor& fill);

struct Theme {
  explicit Theme(const QPalette& palette);

  [[nodiscard]] QColor pick(QRgb on_light, QRgb on_dark) const { return dark ? on_dark : on_light; }
  [[nodiscard]] QColor of(analyzer::Severity severity) const;
  // By place in the ranking, so that the costliest kernels never share a colour.
  [[nodiscard]] QColor kernel(std::size_t rank) const;
  [[nodiscard]] QColor tint(const QColor& colour) const;  // a background that hints at it

  QColor base;
  QColor text;
  bool dark;
  QColor muted;
  QColor rule;
  QColor accent;
};

// A triangle for a warning and a disc for a note, so that colour is never the only sign.
void paint_flag(QPainter& painter, const QRectF& square, analyzer::Severity severity,
                const Theme& theme);

// For desktops that offer no choice.
QPalette light_palette();
QPalette dark_palette();

}  // namespace gprof::gui
