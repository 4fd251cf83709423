// The timeline on generated runs, whose every time is known.
#include <QCheckBox>
#include <QScrollBar>

#include "gui/timeline/launch_tags.h"
#include "gui/timeline/minimap.h"
#include "gui/widgets/theme.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Timeline : public AppDriver {
 protected:
  QPoint name_of_row(std::size_t row) {
    const gui::Row& found = scene().rows.rows().at(row);
    return {30, scene().to_widget_y(found.top + found.height / 2)};
  }

  GeneratedTrace generated_;
};

TEST_F(Timeline, FoldsPausesSoThatShortKernelsShow) {
  open(write_short_run(generated_, sample_source()));
  EXPECT_THAT(row_names(), ElementsAre(StartsWith("GPU 0"), "Steps", "Default stream",
                                       "Thread 100 API", "Profiler pauses"));
  EXPECT_GT(scene().box_of(launch_of("slow"))->width(), 60);

  click_button("Fold pauses");
  EXPECT_LT(scene().box_of(launch_of("slow"))->width(), 5);
  EXPECT_GT(scene().box_of({gui::TrackKind::kPauses, 0})->width(), 400);
}

TEST_F(Timeline, OpensOnTheKernelsIfTheFirstCopyCameLongBefore) {
  GeneratedProcess& app = generated_.process();
  app.copy(10 * kUs, 20 * kUs, {.bytes = 64, .kind = format::CopyKind::kHtoD});
  app.launch(app.shape("late"), 900 * kMs, 901 * kMs);
  open(generated_.finish(1000 * kMs));
  EXPECT_GT(scene().box_of(launch_of("late"))->width(), scene().area.width() * 0.9);
  press(Qt::Key_Home);
  EXPECT_GE(scale().x_of(10 * kUs), 0);
}

TEST(LaunchTags, MoveApartEvenlyStayInsideAndGiveUpWhenTooMany) {
  EXPECT_THAT(gui::spread_tags({{10, 20}, {100, 20}}, 200, 4), ElementsAre(10, 100));
  EXPECT_THAT(gui::spread_tags({{50, 20}, {50, 20}}, 200, 4), ElementsAre(38, 62));
  EXPECT_THAT(gui::spread_tags({{-9, 20}, {190, 20}, {190, 20}}, 200, 4), ElementsAre(0, 156, 180));
  EXPECT_THAT(gui::spread_tags({{0, 98}, {0, 98}}, 200, 4), ElementsAre(0, 102));
  EXPECT_THAT(gui::spread_tags({{0, 98}, {150, 99}}, 200, 4), ElementsAre());
}

TEST_F(Timeline, ZoomingToAFoldedPauseUnfoldsIt) {
  open(write_short_run(generated_, sample_source()));
  const QPoint seam = scene().box_of({gui::TrackKind::kPauses, 1})->center();
  EXPECT_THAT(tooltip_at(seam), AllOf(HasSubstr("300 ms"), HasSubstr("the profiler held")));
  double_click(canvas(), seam);
  EXPECT_FALSE(find<QCheckBox>().isChecked());
  EXPECT_GT(selected_box().width(), 300);
  press(Qt::Key_Backspace);
  EXPECT_TRUE(find<QCheckBox>().isChecked());
}

TEST_F(Timeline, StepsThroughLaunchesAndAlongALane) {
  open(write_short_run(generated_, sample_source()));
  click(canvas(), scene().box_of(launch_of("slow"))->center());
  press(Qt::Key_F);
  press(Qt::Key_P);
  EXPECT_THAT(visible_text(), HasSubstr("slow, launch 1 of 3"));
  press(Qt::Key_N);
  click_button("Next");
  press(Qt::Key_N);
  EXPECT_THAT(visible_text(), HasSubstr("slow, launch 3 of 3"));
  EXPECT_TRUE(scene().area.contains(selected_box()));
  press(Qt::Key_Period);
  EXPECT_EQ(selected_kernel(), "fast");
  press(Qt::Key_Comma);
  EXPECT_EQ(selected_kernel(), "slow");
  press(Qt::Key_Escape);
  EXPECT_EQ(selected_kernel(), "");
  click_tab("Source");
  EXPECT_THAT(visible_text(), HasSubstr("Select a finding or a kernel"));
}

TEST_F(Timeline, ACopyShowsItsDetails) {
  open(write_short_run(generated_, sample_source()));
  click(canvas(), scene().box_of({gui::TrackKind::kStream, 0})->center());
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("copy HtoD"), HasSubstr("16.0 MiB")));
  EXPECT_EQ(selected_kernel(), "");
}

TEST_F(Timeline, OneFlaggedLaunchInHalfAMillionShowsAndTakesOneClick) {
  open(write_haystack(generated_, 500'000));
  click_kernel("tiny");
  click_button("Whole run");
  const QRect speck = *scene().box_of(launch_of("needle"));
  const QPoint flag(speck.left() - 3, speck.top() - 4);
  EXPECT_EQ(canvas().grab().toImage().pixelColor(flag),
            gui::Theme(window_.palette()).of(gui::Severity::kWarning));

  click(canvas(), flag);
  EXPECT_EQ(selected_kernel(), "needle");
  EXPECT_GT(selected_box().width(), 300);
}

TEST_F(Timeline, EachProcessHasItsStreamsThreadsAndRanges) {
  open(write_two_ranks(generated_));
  const std::vector<std::string> names = row_names();
  ASSERT_EQ(names.size(), 18U);
  EXPECT_THAT(std::vector(names.begin() + 9, names.end()),
              ElementsAre(StartsWith("rank 1"), StartsWith("GPU 1"), "Steps", "Default stream",
                          "Stream 13", "Thread 100", "NVTX", "API", "loader (101) API"));
  EXPECT_EQ(scene().rows.rows()[6].lanes, 2U);
  EXPECT_THAT(tooltip_at(scene().box_of({gui::TrackKind::kRanges, 1})->center()),
              HasSubstr("forward pass"));
}

TEST_F(Timeline, RowsCollapseAndAFindingOpensThemAgain) {
  open(write_two_ranks(generated_));
  click(canvas(), name_of_row(6));
  EXPECT_EQ(scene().rows.rows()[6].lanes, 1U);
  click(canvas(), name_of_row(10));  // a GPU, with its steps and two streams
  EXPECT_EQ(row_names().size(), 15U);
  click(canvas(), name_of_row(9));  // its process
  EXPECT_EQ(row_names().size(), 10U);
  click(canvas(), name_of_row(5));  // a thread, with its ranges and its calls
  EXPECT_EQ(row_names().size(), 8U);
  click_finding(0);
  EXPECT_EQ(row_names().size(), 16U);
  EXPECT_TRUE(scene().area.contains(selected_box()));
}

TEST_F(Timeline, RowsThatDoNotFitScroll) {
  window_.resize(1280, 500);
  open(write_two_ranks(generated_));
  const double length = scale().length;
  wheel(name_of_row(1), -1);
  EXPECT_GT(scene().scroll, 0);
  EXPECT_EQ(scale().length, length);
  for (int key = 0; key < 30; ++key) press(Qt::Key_Down);
  EXPECT_EQ(scene().to_widget_y(scene().rows.height()), canvas().height());
  EXPECT_EQ(canvas().parent()->findChild<QScrollBar*>()->value(), scene().scroll);
}

TEST_F(Timeline, OneSlowLaunchWithNoFindingShowsAmongThousands) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape step = app.shape("step");
  std::vector<format::KernelRecord> launches;
  for (std::uint64_t launch = 0; launch < 20'000; ++launch) {
    const std::uint64_t start = kEpoch + launch * 200 * kUs;
    launches.push_back({.start = start,
                        .end = start + (launch == 7000 ? 190 : 5) * kUs,
                        .shape = step.id,
                        .stream = kDefaultStream});
  }
  app.write(launches);
  open(generated_.finish(4000 * kMs));
  const gui::EventRef slow = launch_of("step", 7000);
  ASSERT_LT(scale().width_of(analyzer::span_of(document().tables, slow)), 0.1);
  const QRect post = handle_of(slow).value();
  EXPECT_NE(canvas().grab().toImage().pixelColor(post.center().x(), post.top() + 1),
            window_.palette().base().color());
  click(canvas(), post.center());
  EXPECT_THAT(visible_text(), HasSubstr("step, launch 7,001 of 20,000"));
}

TEST_F(Timeline, ACallLeadsToItsWorkAndBack) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape node = app.shape("node");
  app.launch(node, 5 * kUs, 90 * kUs, {.correlation = app.call("cuLaunchKernel", 0, 4 * kUs)});
  const std::uint32_t graph = app.call("cuGraphLaunch", 10 * kUs, 50 * kUs);
  app.launch(node, 100 * kUs, 200 * kUs, {.correlation = graph, .graph = 1, .graph_node = 1});
  app.launch(node, 300 * kUs, 400 * kUs, {.correlation = graph, .graph = 1, .graph_node = 2});
  open(generated_.finish());
  const gui::EventRef call{gui::TrackKind::kCalls, 1};
  click(canvas(), scene().box_of(call)->center());
  EXPECT_THAT(scene().launched, ElementsAre(1, 2));
  press(Qt::Key_G);
  EXPECT_EQ(selection().event_ref(), launch_of("node", 1));
  press(Qt::Key_G);
  EXPECT_EQ(selection().event_ref(), call);
}

TEST_F(Timeline, SearchStepsThroughMatchesInTimeAndGoesRound) {
  open(write_two_ranks(generated_));
  press(Qt::Key_Escape);
  press(Qt::Key_F, Qt::ControlModifier);
  type("FORWARD");  // a kernel and a range, in each of 40 steps of two ranks
  EXPECT_THAT(visible_text(), HasSubstr("160 matches"));
  const auto found = [&] {
    const gui::EventRef event = selection().event_ref().value();
    EXPECT_TRUE(scene().area.intersects(selected_box()));
    return std::pair(analyzer::event_name(document().tables, event),
                     analyzer::span_of(document().tables, event).start / kUs);
  };
  press(Qt::Key_Return);
  EXPECT_THAT(found(), ::testing::Pair("forward pass", 10'010));
  press(Qt::Key_F3);
  EXPECT_THAT(found(), ::testing::Pair("forward", 10'030));
  EXPECT_THAT(visible_text(), HasSubstr("2 of 160"));
  press(Qt::Key_Return, Qt::ShiftModifier);
  click_button("Earlier match");
  EXPECT_THAT(found(), ::testing::Pair("forward", 49'130));
  EXPECT_THAT(visible_text(), HasSubstr("160 of 160"));
  type("?");
  EXPECT_THAT(visible_text(), HasSubstr("no match"));
  press(Qt::Key_Escape);
  EXPECT_EQ(scene().search, nullptr);
}

TEST_F(Timeline, TheMinimapMovesTheView) {
  open(write_two_ranks(generated_));
  click_finding(0);
  click(find<gui::Minimap>(), {scene().area.center().x(), 8});
  EXPECT_NEAR(scale().time_at(scale().width / 2), 30 * kMs, 100 * kUs);
}

}  // namespace
}  // namespace gprof::testing
