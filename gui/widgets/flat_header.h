#pragma once

#include <QHeaderView>

namespace gprof::gui {

inline constexpr int kCellPadding = 6;

// Text keeps its distance from the figures before it, which reach to the right of their column.
constexpr int left_padding(int column, bool is_text) {
  return is_text && column > 0 ? 3 * kCellPadding : kCellPadding;
}

// Column titles that line up with their cells. A style's own keep room for a sort arrow in every
// column, which a wide table cannot spare.
class FlatHeader : public QHeaderView {
 public:
  FlatHeader();

 protected:
  void paintSection(QPainter* painter, const QRect& area, int section) const override;
  [[nodiscard]] QSize sectionSizeFromContents(int section) const override;

 private:
  [[nodiscard]] QString title(int section) const;
  [[nodiscard]] bool is_text(int section) const;
};

}  // namespace gprof::gui
