// The drawing of a warp's addresses, on real recordings.
#include <QTextBlock>

#include "gui/source/access_diagram.h"
#include "gui/source/source_view.h"
#include "gui/widgets/theme.h"
#include "tests/gui/app_driver.h"

namespace gprof::testing {
namespace {

using ::testing::HasSubstr;

class Addresses : public AppDriver {
 protected:
  gui::AccessDiagram& diagram() { return find<gui::AccessDiagram>(); }
  std::string caption() { return diagram().accessibleDescription().toStdString(); }

  void click_line_above(int lines) {
    auto& view = find<gui::SourceView>();
    QTextCursor cursor = view.textCursor();
    cursor.movePosition(QTextCursor::PreviousBlock, QTextCursor::MoveAnchor, lines);
    click(*view.viewport(), view.cursorRect(cursor).center() + QPoint(20, 0));
  }

  // The width that a colour covers, as a share of the diagram's, in the row that has most of it.
  double widest_share_of(const QColor& colour) {
    const QImage image = diagram().grab().toImage();
    int widest = 0;
    for (int y = 0; y < image.height(); ++y) {
      int covered = 0;
      for (int x = 0; x < image.width(); ++x) covered += image.pixel(x, y) == colour.rgb() ? 1 : 0;
      widest = std::max(widest, covered);
    }
    return 1.0 * widest / image.width();
  }
};

TEST_F(Addresses, AFindingShowsItsLanesAndAClickThoseOfAnotherLine) {
  open(recording("addresses/tour_joined.gprof"), gui::View::kSource);
  click_finding(1);
  EXPECT_THAT(caption(), HasSubstr("32 sectors, with 128 of 1,024 bytes used"));
  const QColor used = gui::Theme(diagram().palette()).accent;
  EXPECT_NEAR(widest_share_of(used), 1.0 / 8, 0.05);

  click_finding(0);
  EXPECT_THAT(caption(), HasSubstr("all 32 lanes hit bank"));
  click_line_above(2);  // the barrier
  EXPECT_FALSE(diagram().isVisible());
  click_line_above(2);  // the load into the tile
  EXPECT_THAT(caption(), HasSubstr("4 sectors, with 128 of 128 bytes used"));
  EXPECT_TRUE(diagram().isVisible());
}

TEST_F(Addresses, NothingIsDrawnWhereNoneWereSeen) {
  open(recording("tour.gprof"), gui::View::kSource);
  EXPECT_FALSE(diagram().isVisible());
}

}  // namespace
}  // namespace gprof::testing
