// A watched job in the app.
#include "gui/overview/history_chart.h"
#include "tests/analyzer/generated_watch.h"
#include "tests/gui/app_driver.h"

namespace gprof::testing {
namespace {

class WatchedJob : public AppDriver {};

TEST_F(WatchedJob, TheOverviewHasItsWindowsAndAWholeOneLeadsToTheTimeline) {
  GeneratedTrace trace;
  window_.resize(1600, 900);
  open(write_watched_run(trace, 20), gui::View::kOverview);
  EXPECT_THAT(column("In a mean step", "What changed"),
              ::testing::ElementsAre("GPU busy", "GPU idle", "idle at train.py:30"));
  auto& history = find<gui::HistoryChart>();
  click(history, history.column_area(3).center());
  EXPECT_TRUE(history.isVisible());

  click(history, history.column_area(18).center());
  ASSERT_TRUE(canvas().isVisible());
  EXPECT_THAT(row_names(), ::testing::Contains("Power"));
  const analyzer::Span shown = canvas().scene().scale.window();
  const auto start = static_cast<analyzer::Time>(18 * kWindowPeriod);
  EXPECT_LE(shown.start, start);
  EXPECT_GT(canvas().scene().scale.width_of({start, start + 1'000'000'000}), 400);
}

}  // namespace
}  // namespace gprof::testing
