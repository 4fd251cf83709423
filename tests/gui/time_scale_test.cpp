#include "gui/timeline/time_scale.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gui/timeline/ruler.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using analyzer::FoldedTime;
using analyzer::Span;
using analyzer::SpanSet;
using analyzer::Time;
using ::testing::ElementsAre;

gui::TimeScale scale_showing(const FoldedTime& axis, Time duration, Span span) {
  gui::TimeScale scale{.axis = &axis, .duration = duration, .width = 1000};
  scale.show(span);
  return scale;
}

std::vector<std::string> tick_labels(const gui::TimeScale& scale, double spacing) {
  std::vector<std::string> labels;
  for (const gui::Tick& tick : gui::ruler_ticks(scale, spacing)) labels.push_back(tick.label);
  return labels;
}

TEST(FoldedTime, TakesOutTheFoldsAndNothingElse) {
  const FoldedTime axis(SpanSet({{100, 300}, {400, 1000}}));
  EXPECT_EQ(axis.folded(99), 99);
  EXPECT_EQ(axis.folded(250), 100);
  EXPECT_EQ(axis.folded(1001), 201);
  EXPECT_EQ(axis.real(100), 300);
  for (Time time = -5; time < 300; ++time) EXPECT_EQ(axis.folded(axis.real(time)), time);
}

TEST(FoldedTime, NeverHidesWorkThatRanDuringAPause) {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  app.overhead(format::OverheadKind::kMeasuring, 1000, 9000);
  app.overhead(format::OverheadKind::kModuleLoad, 20'000, 30'000);
  app.launch(app.shape("other_thread"), 2000, 3000);
  app.launch(app.shape("measured"), 4000, 8000, {.flags = format::KernelRecord::kInstrumented});
  EXPECT_THAT(analyzer::fold_pauses(generated.load().trace).folds().spans(),
              ElementsAre(Span{1000, 2000}, Span{3000, 9000}));
}

TEST(TimeScale, MapsTimesToPixelsAndBack) {
  const FoldedTime real;
  const gui::TimeScale scale = scale_showing(real, 1'000'000, {2000, 4000});
  EXPECT_DOUBLE_EQ(scale.x_of(2500), 250);
  EXPECT_EQ(scale.time_at(750), 3500);
  EXPECT_EQ(scale.window(), (Span{2000, 4000}));
}

TEST(TimeScale, ResolvesNanosecondsADayIntoARun) {
  constexpr Time kDay = 86'400'000'000'000;
  const FoldedTime real;
  const gui::TimeScale scale = scale_showing(real, 2 * kDay, {kDay, kDay + 100});
  EXPECT_DOUBLE_EQ(scale.x_of(kDay + 1), 10);
  EXPECT_EQ(scale.time_at(35), kDay + 3);
}

TEST(TimeScale, ZoomsAboutTheAnchorWithinLimits) {
  const FoldedTime real;
  gui::TimeScale scale = scale_showing(real, 1'000'000, {200'000, 400'000});
  scale.zoom(4, 300);
  EXPECT_DOUBLE_EQ(scale.x_of(260'000), 300);
  EXPECT_DOUBLE_EQ(scale.length, 50'000);
  scale.zoom(1e30, 300);
  EXPECT_DOUBLE_EQ(scale.length, gui::TimeScale::kShortestLength);
  scale.zoom(1e-30, 300);
  EXPECT_NEAR(scale.x_of(0), 20, 1e-6);
  EXPECT_NEAR(scale.x_of(1'000'000), 980, 1e-6);
}

TEST(TimeScale, PanningStopsAtTheEndsOfTheRun) {
  const FoldedTime real;
  gui::TimeScale scale = scale_showing(real, 1'000'000, {2000, 4000});
  scale.pan(-1e9);
  EXPECT_NEAR(scale.x_of(0), 20, 1e-6);
  scale.pan(1e9);
  EXPECT_NEAR(scale.x_of(1'000'000), 980, 1e-6);
}

TEST(TimeScale, KeepsTheSameEventsInViewOnAnotherAxis) {
  const FoldedTime real;
  const FoldedTime folded(SpanSet({{3000, 90'000}}));
  gui::TimeScale scale = scale_showing(folded, 1'000'000, {2000, 91'000});
  EXPECT_DOUBLE_EQ(scale.length, 2000);
  scale.change_axis(&real);
  EXPECT_EQ(scale.window(), (Span{2000, 91'000}));
}

TEST(TimeScale, ARunOfNoLengthStillHasAView) {
  const FoldedTime real;
  const gui::TimeScale scale = scale_showing(real, 0, {0, 0});
  EXPECT_GT(scale.length, 0);
  EXPECT_THAT(tick_labels(scale, 100), ElementsAre("0 ns"));
}

TEST(Ruler, LabelsAreRoundAndJustPreciseEnough) {
  const FoldedTime real;
  EXPECT_THAT(tick_labels(scale_showing(real, 9'000'000'000, {0, 4'000'000}), 400),
              ElementsAre("0 ms", "2 ms", "4 ms"));
  EXPECT_THAT(tick_labels(scale_showing(real, 9'000'000'000, {1'000'010'000, 1'000'110'000}), 400),
              ElementsAre("1.00005 s", "1.00010 s"));
}

TEST(Ruler, TicksKeepRealTimesAndTheirDistanceAcrossFolds) {
  std::vector<Span> folds;
  for (Time start = 777; start < 100'000'000; start += 1'000'000) {
    folds.push_back({start, start + 990'000});
  }
  const FoldedTime axis{SpanSet(folds)};
  const gui::TimeScale scale = scale_showing(axis, 100'000'000, {0, 100'000'000});
  const std::vector<gui::Tick> ticks = gui::ruler_ticks(scale, 100);
  EXPECT_GE(ticks.size(), 5U);
  for (std::size_t tick = 1; tick < ticks.size(); ++tick) {
    EXPECT_GE(scale.width_of({ticks[tick - 1].time, ticks[tick].time}), 75);
    EXPECT_EQ(axis.real(axis.folded(ticks[tick].time)), ticks[tick].time);
  }
}

}  // namespace
}  // namespace gprof::testing
