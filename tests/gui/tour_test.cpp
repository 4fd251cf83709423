// The window on a real recording of the tour program.
#include <QApplication>

#include "analyzer/text/units.h"
#include "gui/system/settings.h"
#include "gui/widgets/theme.h"
#include "tests/gui/app_driver.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

class Tour : public AppDriver {
 protected:
  void SetUp() override {
    open(recording("tour.gprof"));
    ASSERT_NE(window_.current_tab()->workspace(), nullptr) << visible_text();
    ASSERT_GE(document().analysis.findings.size(), 3U);
  }

  const analyzer::Finding& finding(int row) { return document().analysis.findings[row]; }
  int row_of_rule(const std::string& rule) {
    const std::vector<analyzer::Finding>& findings = document().analysis.findings;
    const auto found = std::ranges::find(findings, rule, &analyzer::Finding::rule);
    if (found == findings.end()) throw std::runtime_error("no finding of " + rule);
    return static_cast<int>(found - findings.begin());
  }
  std::string kernel_of_finding(int row) {
    return document().trace.kernels[finding(row).kernel].label;
  }
  std::string line_of_finding(int row) {
    return std::to_string(finding(row).location.line) + ": " +
           analyzer::quote_of(document().trace, finding(row)).value();
  }
  void expect_zoomed_to(const std::string& kernel) {
    EXPECT_EQ(analyzer::event_name(document().tables, selection().event_ref().value()), kernel);
    EXPECT_TRUE(scene().area.contains(selected_box()));
    EXPECT_GT(selected_box().width(), scene().area.width() / 5);
  }
};

TEST_F(Tour, OpensOnItsKernelsWithTheWorstFindingAtItsLine) {
  EXPECT_EQ(column("Kernel").size(), 6U);
  EXPECT_EQ(marked_line(), line_of_finding(0));
  const analyzer::Span work = document().launches.kernel_work;
  EXPECT_GE(scale().x_of(work.start), 0);
  EXPECT_LE(scale().x_of(work.end), scale().width);
  EXPECT_GT(scale().width_of(work), scale().width * 0.3);
}

TEST_F(Tour, AllSixKernelsHaveATagAtFirstSightThatZoomsToThem) {
  for (const QSize size : {QSize(1600, 900), QSize(1280, 720)}) {
    window_.resize(size);
    settle();
    int taken = 0;
    for (const char* kernel : {"weigh_structs", "weigh_arrays", "transpose_conflicting",
                               "transpose_padded", "mix_divergent", "mix_in_pairs"}) {
      const QRect tag = handle_of(launch_of(kernel)).value();
      EXPECT_TRUE(scene().area.contains(tag)) << kernel;
      EXPECT_GT(tag.width(), canvas().fontMetrics().horizontalAdvance(kernel));
      EXPECT_GT(tag.left(), std::exchange(taken, tag.right())) << kernel;
      click(canvas(), tag.center());
      expect_zoomed_to(kernel);
      press(Qt::Key_Backspace);
    }
  }
}

TEST_F(Tour, TheTablesEdgeCutsNoNumber) {
  auto& table = this->table();
  for (const int width : {1600, 1280, 1111}) {
    window_.resize(width, 720);
    settle();
    const int edge = table.viewport()->width();
    const int last = table.columnAt(edge - 1);
    EXPECT_EQ(table.columnViewportPosition(last) + table.columnWidth(last), edge) << width;
  }
}

TEST_F(Tour, EachBadKernelHasAFlagEvenOverTheWholeRun) {
  click_button("Whole run");
  for (int row = 0; row < 3; ++row) {
    EXPECT_TRUE(std::ranges::any_of(scene().handles, [&](const gui::Handle& handle) {
      return document().kernel_of(handle.event) == finding(row).kernel;
    })) << kernel_of_finding(row);
  }
}

TEST_F(Tour, OneClickOnAFindingLeadsToItsLineAndItsLaunch) {
  for (const QSize size : {QSize(1600, 900), QSize(1280, 720)}) {
    window_.resize(size);
    settle();
    for (const auto& [rule, kernel] : {std::pair("uncoalesced-global", "weigh_structs"),
                                       std::pair("bank-conflict", "transpose_conflicting"),
                                       std::pair("divergent-branch", "mix_divergent")}) {
      const int row = row_of_rule(rule);
      click_finding(row);
      EXPECT_THAT(marked_line(), ::testing::EndsWith(std::string("// fault: ") + rule));
      auto& view = find<gui::SourceView>();
      QTextCursor end = view.textCursor();
      end.movePosition(QTextCursor::EndOfBlock);
      EXPECT_TRUE(view.viewport()->rect().contains(view.cursorRect(end))) << "the line is cut off";
      EXPECT_THAT(visible_text(),
                  AllOf(HasSubstr(finding(row).message), HasSubstr(finding(row).advice)));
      EXPECT_EQ(selected_kernel(), kernel);
      expect_zoomed_to(kernel);
    }
  }
}

TEST_F(Tour, TheArrowKeysWalkTheFindingsAndTheKernels) {
  click_finding(0);
  press(Qt::Key_Down);
  EXPECT_EQ(marked_line(), line_of_finding(1));
  click_kernel(column("Kernel")[3]);
  press(Qt::Key_Down);
  expect_zoomed_to(column("Kernel")[4]);
}

TEST_F(Tour, OneClickOnAKernelZoomsToItAndShowsItsSource) {
  int clean = 0;
  for (const std::string& kernel : column("Kernel")) {
    click_kernel(kernel);
    expect_zoomed_to(kernel);
    EXPECT_NE(marked_line(), "") << kernel;
    clean += visible_text().find("Measured, with no findings") != std::string::npos ? 1 : 0;
  }
  EXPECT_EQ(clean, 3);
}

TEST_F(Tour, AFlagInTheSourceMarginSelectsItsFinding) {
  click_finding(1);
  click_button("GPU work");
  auto& view = find<gui::SourceView>();
  click(view, {8, view.cursorRect().center().y()});
  expect_zoomed_to(kernel_of_finding(1));
}

TEST_F(Tour, ALaunchOnTheTimelineHasATooltipAndSelectsItsFinding) {
  const gui::EventRef launch = launch_of(kernel_of_finding(2));
  const QPoint point = handle_of(launch).value().center();
  EXPECT_THAT(tooltip_at(point), AllOf(HasSubstr(kernel_of_finding(2)), HasSubstr("grid "),
                                       HasSubstr(finding(2).title)));
  click(canvas(), point);
  EXPECT_EQ(find<gui::FindingList>().currentIndex().row(), 2);
  EXPECT_EQ(marked_line(), line_of_finding(2));
}

TEST_F(Tour, TheWheelZoomsAboutThePointer) {
  const QPoint pointer = scene().area.topLeft() + QPoint(400, 10);
  const double length = scale().length;
  const analyzer::Time under_pointer = scale().time_at(400);
  wheel(pointer, 5);
  EXPECT_LT(scale().length, length / 4);
  EXPECT_NEAR(scale().x_of(under_pointer), 400, 1);
  wheel(pointer, -1, Qt::ShiftModifier);
  EXPECT_LT(scale().x_of(under_pointer), 300);
  wheel(pointer, -5);
  EXPECT_NEAR(scale().length, length, 1);
}

TEST_F(Tour, DraggingPansAndWithControlZooms) {
  click_finding(0);
  const QRect before = selected_box();
  drag(canvas(), before.center(), before.center() + QPoint(120, 0));
  EXPECT_NEAR(selected_box().left(), before.left() + 120, 1);

  const QRect box = selected_box();
  drag(canvas(), {box.right(), 5}, {box.left(), 5}, Qt::ControlModifier);
  EXPECT_NEAR(selected_box().width(), scene().area.width(), 12);
  press(Qt::Key_Backspace);
  EXPECT_EQ(selected_box(), box);
  drag(canvas(), box.topLeft(), box.topRight(), Qt::ShiftModifier);
  EXPECT_EQ(selected_box(), box);
  press(Qt::Key_Z);
  EXPECT_GT(selected_box().width(), scene().area.width() * 0.9);
}

TEST_F(Tour, TheKeyboardZoomsAndPansFromTheStart) {
  press(Qt::Key_Home);
  const gui::TimeScale first = scale();
  type("++w");
  EXPECT_LT(scale().length, first.length / 2);
  const double start = scale().start;
  press(Qt::Key_Right);
  EXPECT_GT(scale().start, start);
  press(Qt::Key_Left);
  EXPECT_NEAR(scale().start, start, 1);
  press(Qt::Key_F);
  expect_zoomed_to(kernel_of_finding(0));
  press(Qt::Key_0);
  EXPECT_GE(scale().x_of(0), 0);
  press(Qt::Key_Home);
  EXPECT_EQ(scale().window(), first.window());
}

TEST_F(Tour, TheTableSortsByValueAndKeepsItsSelection) {
  std::vector<std::string> most_time_first;
  for (const analyzer::KernelStats& kernel : document().analysis.kernels) {
    most_time_first.push_back(analyzer::format_total(kernel.timing));
  }
  EXPECT_EQ(column("Total"), most_time_first);
  click_heading("Total");
  std::ranges::reverse(most_time_first);
  EXPECT_EQ(column("Total"), most_time_first);
  click_heading("Kernel");
  EXPECT_TRUE(std::ranges::is_sorted(column("Kernel")));
  EXPECT_EQ(selected_kernel(), kernel_of_finding(0));
}

TEST_F(Tour, TheFilterNarrowsTheTableWithoutMovingTheTimeline) {
  const analyzer::Span window = scale().window();
  const std::string wanted = kernel_of_finding(2);
  click(find<QLineEdit>("Filter by name"), {20, 8});
  type(QString::fromStdString(wanted).toUpper().toStdString());
  EXPECT_THAT(column("Kernel"), AllOf(::testing::Contains(wanted), Each(HasSubstr(wanted))));
  EXPECT_THAT(visible_text(), HasSubstr(" of 6\n"));
  EXPECT_EQ(scale().window(), window);
  press(Qt::Key_Return);
  expect_zoomed_to(wanted);
  type(".*");
  EXPECT_TRUE(column("Kernel").empty());
}

TEST_F(Tour, FollowsAChangeOfPalette) {
  click_tab("Source");
  use_menu({"View", "Palette", "Dark"});
  EXPECT_EQ(gui::remembered("palette"), "dark");
  EXPECT_EQ(canvas().grab().toImage().pixelColor(2, 2), gui::dark_palette().base().color());
  EXPECT_LT(find<gui::SourceView>().extraSelections().at(0).format.background().color().lightness(),
            100);
  use_menu({"View", "Palette", "System"});
}

}  // namespace
}  // namespace gprof::testing
