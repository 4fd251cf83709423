#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gui/document/document.h"
#include "gui/timeline/lane_layout.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using analyzer::Span;
using analyzer::Time;

TEST(LaneLayout, AMillionEventsCostOnePieceAPixel) {
  analyzer::Lane lane;
  for (Time row = 0; row < 1'000'000; ++row) lane.append({row * 100, row * 100 + 25}, row);
  const analyzer::FoldedTime real;
  const gui::TimeScale scale{&real, 100'000'000, 1000, 0, 100'000'000};
  const std::vector<gui::Piece> pieces = gui::lay_out_lane(lane, scale);
  ASSERT_EQ(pieces.size(), 1000U);
  for (const gui::Piece& piece : pieces) EXPECT_NEAR(piece.busy, 0.25, 0.001);
}

TEST(LaneLayout, ALoneSpeckGetsABoxAndAHugeEventIsCutOff) {
  analyzer::Lane lane;
  lane.append({0, 400'000'000'000}, 0);
  lane.append({400'000'500'000, 400'000'500'001}, 1);
  const analyzer::FoldedTime real;
  const gui::TimeScale scale{&real, 500'000'000'000, 1000, 399'999'900'000, 1'000'000};
  const std::vector<gui::Piece> pieces = gui::lay_out_lane(lane, scale);
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_GT(pieces[0].left, -10);
  EXPECT_DOUBLE_EQ(pieces[0].right, 100);
  EXPECT_DOUBLE_EQ(pieces[1].left, 600);
  EXPECT_GE(pieces[1].right, 602);
  EXPECT_EQ(gui::event_near(lane, scale, 603, 4), 1U);
  EXPECT_EQ(gui::event_near(lane, scale, 610, 4), std::nullopt);
}

TEST(LaneLayout, EveryEventInViewIsDrawnAndNothingIsDrawnInAGap) {
  std::mt19937 random(1);
  const auto any_length = [&] { return static_cast<Time>(random() % (1U << random() % 16)); };
  for (int round = 0; round < 100; ++round) {
    analyzer::Lane lane;
    std::vector<Span> folds;
    Time time = 0;
    for (analyzer::Index row = 0; row < 300; ++row) {
      const Time start = time + any_length();
      time = start + any_length();
      lane.append({start, time}, row);
      if (row % 40 == 0) folds.push_back({start, start + 20'000});
    }
    const analyzer::FoldedTime axis{analyzer::SpanSet(folds)};
    gui::TimeScale scale{.axis = &axis, .duration = time, .width = 300};
    scale.show_whole_run();
    scale.zoom(1 << round % 14, static_cast<double>(random() % 300));

    const std::vector<gui::Piece> pieces = gui::lay_out_lane(lane, scale);
    EXPECT_LE(pieces.size(), 400U);
    for (std::size_t position = 0; position < lane.size(); ++position) {
      const double x = scale.x_of(lane.span(position).start);
      if (x <= 0 || x >= scale.width - 1) continue;
      EXPECT_TRUE(std::ranges::any_of(
          pieces, [&](const gui::Piece& piece) { return piece.left <= x + 1 && x <= piece.right; }))
          << "round " << round << ", event " << position;
    }
    for (const gui::Piece& piece : pieces) {
      EXPECT_TRUE(gui::event_near(lane, scale, piece.left, 5)) << "round " << round;
    }
  }
}

TEST(FlagLayout, AWarningAmongManyNotesKeepsItsPlace) {
  analyzer::Trace trace;
  analyzer::FlaggedLaunches flagged;
  for (Time row = 0; row < 10'000; ++row) {
    trace.ops.emplace_back().span = {row * 100, row * 100 + 50};
    (row == 5001 ? flagged.warnings : flagged.notes).push_back(row);
  }
  const analyzer::FoldedTime real;
  const std::vector<gui::FlagMark> marks =
      gui::lay_out_flags(trace, flagged, {&real, 1'000'000, 1000, 0, 1'000'000}, 16);
  EXPECT_EQ(std::ranges::count(marks, 5001U, &gui::FlagMark::launch), 1);
  EXPECT_GT(marks.size(), 50U);
  for (std::size_t mark = 1; mark < marks.size(); ++mark) {
    EXPECT_GE(marks[mark].x - marks[mark - 1].x, 16);
  }
}

TEST(Navigation, ATypicalLaunchHasTheMainShapeATrueDurationAndTheMedianTime) {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  const format::LaunchShape large = app.shape("kernel");
  app.launch(app.shape("kernel", {.grid = {2, 1, 1}}), 1000, 1200);
  app.launch(large, 2000, 2200, {.flags = format::KernelRecord::kInstrumented});
  app.launch(large, 3000, 3900);
  app.launch(large, 4000, 4200);
  app.launch(large, 5000, 5100);
  const auto document = gui::load_document(generated.finish());
  const auto launch = analyzer::typical_launch(document->trace, document->launches,
                                               document->analysis.kernels.front());
  EXPECT_EQ(document->trace.ops[launch.value()].span, (Span{4000, 4200}));
  EXPECT_EQ(document->launches.gpu_work, (Span{1000, 5100}));
}

}  // namespace
}  // namespace gprof::testing
