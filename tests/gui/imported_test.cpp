// The window on other profilers' files, which lack most of what a trace holds. All are made up.
#include "tests/gui/app_driver.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ImportedFile : public AppDriver {
 protected:
  void open_text(const std::string& text) {
    write_file(folder_ / "old.log", text);
    open(folder_ / "old.log", gui::View::kOverview);
    ASSERT_NE(window_.current_tab()->workspace(), nullptr) << visible_text();
  }

  ScratchFolder folder_;
};

TEST_F(ImportedFile, AnOldLogHasNoStartsButACounterForEveryCall) {
  open_text(
      "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_PROFILE_CSV 1\n"
      "method,gputime,cputime,regperthread,occupancy,gld_incoherent,gld_coherent\n"
      "memcpyHtoD,5.000,9.000\n"
      "scale,10.000,14.000,12,0.500,900,100\n"
      "scale,30.000,34.000,12,0.500,2700,300\n");
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Imported from an old profiler log"),
                                    HasSubstr("does not say when its work began"),
                                    HasSubstr("the file holds no lines")));
  show(gui::View::kKernels);
  EXPECT_THAT(column("Registers"), ElementsAre("12"));
  EXPECT_THAT(column("Static shared"), ElementsAre("not measured"));
  EXPECT_THAT(visible_text(), HasSubstr("does not hold the GPU's limits"));
  click_tab("Launches");
  EXPECT_THAT(column("Duration", "Launches"), ElementsAre("10.0 us", "30.0 us"));
  for (const char* title : {"Start", "Grid", "Stream"}) {
    EXPECT_THAT(column(title, "Launches"), Each("not measured")) << title;
  }
  click_tab("Copies");
  EXPECT_THAT(column("Size", "Copies"), ElementsAre("not measured"));
  EXPECT_THAT(column("Rate", "Copies"), ElementsAre("not measured"));

  show(gui::View::kPlots);
  choose("Counter", "gld_incoherent");
  std::vector<double> values;
  for (const gui::ChartBar& bar : chart("One counter across calls").plot().data.bars) {
    values.push_back(bar.value);
  }
  EXPECT_THAT(values, ElementsAre(900, 2700));
  show(gui::View::kTimeline);
  EXPECT_THAT(tooltip_at(scene().box_of(launch_of("scale"))->center()),
              HasSubstr("start\nnot measured"));
}

TEST_F(ImportedFile, MetricsKeepTheirUnits) {
  open_text(
      "Device,Kernel,Invocations,Metric Name,Metric Description,Min,Max,Avg\n"
      "GPU (0),k,1,gld_efficiency,Loads,12.5%,12.5%,12.5%\n"
      "GPU (0),k,1,gld_throughput,Rate,1.5MB/s,1.5MB/s,1.5MB/s\n");
  show(gui::View::kPlots);
  choose("Counter", "gld_throughput");
  EXPECT_EQ(chart("One counter across calls").plot().data.y.label(2048).toStdString(),
            "2.00 KiB/s");
  std::vector<std::string> labels;
  for (const gui::ChartBar& bar : chart("One kernel's counters").plot().data.bars) {
    labels.push_back(bar.text.toStdString());
  }
  EXPECT_THAT(labels, ElementsAre("12.5%", "1.50 MiB/s"));
}

TEST_F(ImportedFile, PlotsOpenOnACounterThatCountedAndDetailsShowNoKeys) {
  open_text("method,gputime,cputime,gld_incoherent,gld_coherent\nscale,10.000,14.000,0,100\n");
  show(gui::View::kPlots);
  EXPECT_EQ(chart("One counter across calls").plot().data.title, "Across calls: gld_coherent");
  show(gui::View::kKernels);
  EXPECT_THAT(find<QTextEdit>("Details").toPlainText().toStdString(),
              AllOf(HasSubstr("theoretical occupancy: this "),
                    ::testing::Not(HasSubstr("theoretical_occupancy"))));
}

TEST_F(ImportedFile, TheFindingsHeadingCountsThoseInTheRange) {
  open_text(
      "method,gputime,cputime,gld_incoherent,gld_coherent\n"
      "first,10.000,14.000,900,100\nsecond,10.000,14.000,900,100\nthird,10.000,14.000,900,100\n");
  EXPECT_THAT(visible_text(), HasSubstr("\n3 warnings"));
  selection().select_range(analyzer::Span{1000, 2000});
  settle();
  EXPECT_THAT(visible_text(), HasSubstr("1 of 3 warnings"));
  selection().select_range(std::nullopt);
  settle();
  EXPECT_THAT(visible_text(), HasSubstr("\n3 warnings"));
}

TEST_F(ImportedFile, ASummaryShowsTotalsAndNoSingleLaunch) {
  open_text(
      "==7== Profiling result:\n"
      "\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Min\",\"Max\",\"Name\"\n"
      ",%,us,,us,us,us,\n"
      "\"GPU activities\",100.0,400.0,40,10.0,9.0,11.0,\"scale(float*)\"\n"
      "\"API calls\",100.0,80.0,40,2.0,1.0,3.0,\"cudaLaunchKernel\"\n");
  show(gui::View::kKernels);
  EXPECT_THAT(column("Median"), ElementsAre("not measured"));
  EXPECT_THAT(chart("Durations").plot().data.absence.toStdString(), HasSubstr("only totals"));
  click_tab("Launches");
  EXPECT_THAT(column("Kernel", "Launches"), ElementsAre());
  click_tab("API calls");
  EXPECT_THAT(column("Calls", "API calls"), ElementsAre("40"));
  show(gui::View::kPlots);
  EXPECT_THAT(chart("GPU time by method").plot().data.row_names, ElementsAre("scale (40)"));
  EXPECT_THAT(chart("GPU time of each call").plot().data.bars, ::testing::IsEmpty());
}

}  // namespace
}  // namespace gprof::testing
