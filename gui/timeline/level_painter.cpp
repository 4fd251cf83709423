#include "gui/timeline/level_painter.h"

#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

// Nothing is drawn where the amount is 0.
template <class Amount, class AmountAt, class Words>
void paint_levels(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme,
                  const QColor& line, Amount peak, AmountAt amount_at, Words words) {
  constexpr int kLabelInset = 4;
  const int text_height = painter.fontMetrics().height();
  const int narrowest_with_text = painter.fontMetrics().averageCharWidth() * 10;
  const int bottom = scene.to_widget_y(row.lane_top(1));
  QString last_text;
  for (int x = 0; x < scene.area.width();) {
    const Amount amount = amount_at(x);
    const int from = x;
    while (++x < scene.area.width() && amount_at(x) == amount) {
    }
    if (amount == 0) continue;
    const double share = static_cast<double>(amount) / static_cast<double>(peak);
    const int height = std::max(qRound(share * row.lane_height), 1);
    const QRect level(scene.area.left() + from, bottom - height, x - from, height);
    const QColor fill = blend(theme.base, line, 0.28);
    painter.fillRect(level, fill);
    painter.fillRect(level.left(), level.top(), level.width(), 1, line);
    const QString text = shown(words(amount));
    if (level.width() < narrowest_with_text || std::exchange(last_text, text) == text) continue;
    const int text_bottom = height + text_height > row.lane_height ? bottom : level.top();
    if (text_bottom == bottom && height < text_height) {  // the line would strike the text through
      const int width = painter.fontMetrics().horizontalAdvance(text) + 2 * kLabelInset;
      painter.fillRect(level.left(), level.top(), std::min(width, level.width()), 1, fill);
    }
    paint_text(painter,
               QRect(level.left() + kLabelInset, text_bottom - text_height,
                     level.width() - kLabelInset, text_height),
               text, theme.muted);
  }
}

}  // namespace

void paint_memory(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme) {
  paint_levels(
      painter, scene, row, theme, theme.pick(0x8a7a55, 0xb5a377),
      scene.document.memory[row.gpu].peak(), [&](int x) { return scene.memory_at(row, x); },
      analyzer::format_bytes);
}

void paint_gpu_state(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme) {
  const bool is_flag = row.state->unit.empty();
  paint_levels(
      painter, scene, row, theme,
      is_flag ? theme.of(Severity::kWarning) : theme.pick(0x4f7f8c, 0x7fb2c0), row.highest_state,
      // Rounded as its label is, so that a steady level is one box, with room for that.
      [&](int x) {
        const double step = row.state->unit == "GB/s" ? 0.01 : 1;
        return std::round(scene.state_at(row, x).value_or(0) / step) * step;
      },
      [&](double amount) { return is_flag ? std::string() : row.state->words(amount); });
}

}  // namespace gprof::gui
