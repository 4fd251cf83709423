// The tables of launches, copies and calls, and the range that filters them.
#include <QApplication>
#include <QClipboard>

#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

class Tables : public AppDriver {
 protected:
  GeneratedTrace generated_;
};

TEST_F(Tables, LaunchesSortFilterAndLeadToTheTimeline) {
  open(write_short_run(generated_, sample_source()));
  click_tab("Launches");
  EXPECT_THAT(column("Duration", "Launches"), ElementsAre("300 us", "301 us", "302 us", "40.0 us",
                                                          "41.0 us", "42.0 us", "10.0 us"));
  EXPECT_EQ(column("Start", "Launches").at(0), "0.701010000 s");
  click_heading("Kernel", "Launches");
  EXPECT_EQ(column("Kernel", "Launches").at(0), "fast");
  click_heading("Duration", "Launches");
  click_heading("Duration", "Launches");
  EXPECT_EQ(column("Duration", "Launches").at(0), "302 us");

  click(find<QLineEdit>("Filter by name"), {20, 8});
  type("FAS");
  EXPECT_THAT(column("Duration", "Launches"), ElementsAre("42.0 us", "41.0 us", "40.0 us"));
  EXPECT_THAT(visible_text(), HasSubstr("3 of 7\n"));
  click_row(table("Launches"), 1);
  EXPECT_THAT(visible_text(), HasSubstr("fast, launch 2 of 3"));
  EXPECT_GT(selected_box().width(), 300);
  click(canvas(), selected_box().center());
  press(Qt::Key_N);
  EXPECT_EQ(table("Launches").currentIndex().row(), 0);
}

TEST_F(Tables, CopiesAndCallsHaveTheirOwnColumns) {
  open(write_short_run(generated_, sample_source()), gui::View::kKernels);
  click_tab("Copies");
  EXPECT_THAT(column("Size", "Copies"), ElementsAre("16.0 MiB"));
  EXPECT_THAT(column("Rate", "Copies"), ElementsAre("19.1 GB/s"));  // 2^24 bytes in 880 us
  click_tab("API calls");
  EXPECT_THAT(column("Call", "API calls"), SizeIs(8));
  click_row(table("API calls"), 0);
  EXPECT_THAT(visible_text(), HasSubstr("cuMemcpyHtoD\nstart\n0.400000000 s\nduration\n910 us"));
}

TEST_F(Tables, ALaunchWithNoTimesSaysSoAndSortsLast) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape shape = app.shape("kernel");
  app.launch(shape, 5000, 4000);
  app.launch(shape, 6000, 6100);
  app.launch(shape, 7000, 7200);
  app.launch(shape, 8000, 9000, {.flags = format::KernelRecord::kInstrumented});
  open(generated_.finish());
  click_tab("Launches");
  click_heading("Duration", "Launches");
  EXPECT_THAT(column("Duration", "Launches"),
              ElementsAre("100 ns", "~150 ns", "200 ns", "not measured"));
  click_heading("Duration", "Launches");
  EXPECT_EQ(column("Duration", "Launches").back(), "not measured");
  const analyzer::Span window = scale().window();
  click_row(table("Launches"), 3);
  EXPECT_EQ(scale().window(), window);
}

TEST_F(Tables, ARangeFiltersEveryTableAndPlot) {
  open(write_short_run(generated_, sample_source()));
  const int from = scene().box_of(launch_of("fast", 1))->center().x();
  const int to = scene().box_of(launch_of("unmeasured"))->right() + 5;
  drag(canvas(), {from, 5}, {to, 5});
  EXPECT_THAT(column("Kernel"), ElementsAre("fast", "unmeasured"));
  EXPECT_THAT(column("Total"), ElementsAre("83.0 us", "10.0 us"));
  EXPECT_THAT(column("Share"), ElementsAre("89%", "11%"));
  click_tab("Launches");
  EXPECT_THAT(column("Duration", "Launches"), ElementsAre("41.0 us", "42.0 us", "10.0 us"));
  click_tab("API calls");
  EXPECT_THAT(column("Call", "API calls"), SizeIs(2));
  click_tab("Copies");
  EXPECT_THAT(visible_text(), HasSubstr("No copies or memsets in the selected range"));
  click_tab("Findings");
  EXPECT_THAT(visible_text(), HasSubstr("No kernel with a finding ran in the range"));
  show(gui::View::kPlots);
  EXPECT_THAT(chart("GPU time by method").plot().data.row_names,
              ElementsAre("fast (2)", "unmeasured (1)"));
  show(gui::View::kOverview);
  EXPECT_THAT(column("Launches"), ElementsAre("2", "1"));

  click_button("Only ");
  EXPECT_THAT(column("Total"), ElementsAre("903 us", "123 us", "10.0 us"));
  EXPECT_EQ(scene().range, std::nullopt);
}

TEST_F(Tables, AnNvtxRangeBecomesTheRangeWithOneKey) {
  open(write_two_ranks(generated_));
  selection().select_event({gui::TrackKind::kRanges, 0}, gui::Selection::Zoom::kToEvent);
  press(Qt::Key_R);
  EXPECT_THAT(column("Launches"), ElementsAre("2", "1", "1"));
  click_tab("Launches");
  EXPECT_THAT(column("NVTX range", "Launches"),
              ElementsAre("forward pass", "forward pass", "", ""));
  EXPECT_THAT(column("Process", "Launches"), Each(StartsWith("rank ")));
  click(canvas(), {scene().area.left() + 5, 5});
  press(Qt::Key_Escape);
  EXPECT_THAT(column("Kernel", "Launches"), SizeIs(160));
}

TEST_F(Tables, RowsCopyAsTextThatNoSpreadsheetRuns) {
  GeneratedProcess& app = generated_.process();
  app.launch(app.shape("=1+1"), 1000, 4000);
  app.launch(app.shape("plain"), 5000, 7000);
  app.launch(app.shape("\"a\tb"), 8000, 9000);
  open(generated_.finish(), gui::View::kKernels);
  click_row(table(), 2);
  click_row(table(), 0, Qt::ControlModifier);
  press(Qt::Key_C, Qt::ControlModifier);
  std::vector<std::string> lines;
  for (const QString& line : QApplication::clipboard()->text().split('\n')) {
    lines.push_back(line.toStdString());
  }
  EXPECT_THAT(lines,
              ElementsAre(StartsWith("Kernel\tTotal\tShare\t"), StartsWith("'=1+1\t3.00 us\t50%\t"),
                          StartsWith("\"\"\"a\\tb\"\t1.00 us\t17%\t"), IsEmpty()));
}

TEST_F(Tables, ALargeTableFillsInTheBackgroundAndKeepsOnlyTheLatestAnswer) {
  open(write_haystack(generated_, 120'000), gui::View::kKernels);
  gui::Table& launches = table("Launches");
  launches.set_filter("no such kernel");
  click_tab("Launches");
  launches.set_filter("tiny");
  EXPECT_EQ(launches.count_text(), "sorting...");
  launches.set_filter("needle");
  settle();
  EXPECT_EQ(launches.count_text(), "1 of 120,001");

  launches.set_filter({});  // and close with that under way
  press(Qt::Key_W, Qt::ControlModifier);
  EXPECT_EQ(window_.current_tab(), nullptr);
}

}  // namespace
}  // namespace gprof::testing
