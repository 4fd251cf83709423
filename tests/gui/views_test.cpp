// The overview, the kernel page, the source and the plots, on real recordings.

#include "gui/findings/finding_model.h"
#include "gui/overview/time_breakdown.h"
#include "tests/gui/app_driver.h"
#include "tests/support/run_program.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class Views : public AppDriver {
 protected:
  // With single blanks, so that rows and wrapped lines can be searched for.
  static std::string report_on(const std::string& name) {
    const std::string text = run_program({kAnalyzerProgram, "report", recording(name)}).out;
    return QString::fromStdString(text).simplified().toStdString();
  }

  std::size_t row_named(const QString& plot, const QString& name) {
    const std::vector<QString>& names = chart(plot).plot().data.row_names;
    return std::ranges::find(names, name) - names.begin();
  }

  std::vector<std::string> selected_instructions() {
    const std::vector<std::string> all = column("Instruction", "Instructions");
    std::vector<std::string> selected;
    for (const QModelIndex& row : table("Instructions").selectionModel()->selectedRows()) {
      selected.push_back(all[row.row()]);
    }
    return selected;
  }
};

TEST_F(Views, TheOverviewHasTheReportsFiguresAndTheWorstLine) {
  window_.resize(1280, 720);
  open(recording("tour.gprof"), gui::View::kOverview);
  const std::string report = report_on("tour.gprof");
  EXPECT_THAT(visible_text(), AllOf(HasSubstr(report.substr(0, 50)), HasSubstr("3 warnings")));
  EXPECT_THAT(marked_line(), EndsWith("// fault: bank-conflict"));
  auto& breakdown = find<gui::TimeBreakdown>();
  ASSERT_EQ(breakdown.segments().size(), 6U + 6U);
  for (const auto& part : breakdown.segments()) {
    EXPECT_GE(part.area.width(), 2) << part.name;
    const std::string name = part.kernel ? part.name + " 1" : part.name;
    EXPECT_THAT(report, HasSubstr(name + " " + part.time + " " + part.share));
    if (part.name == "weigh_structs") click(breakdown, part.area.center());
  }
  EXPECT_THAT(marked_line(), EndsWith("// fault: uncoalesced-global"));

  click_button("Show on the timeline");
  EXPECT_GT(selected_box().width(), 200);
  EXPECT_TRUE(canvas().isVisible());
}

TEST_F(Views, AFindingAboutTheRunShowsAnExampleInPlaceOfALine) {
  open(recording("pytorch.gprof"), gui::View::kOverview);
  EXPECT_THAT(visible_text(), HasSubstr("Launch-bound"));
  EXPECT_TRUE(canvas().isVisible());
  EXPECT_TRUE(scene().area.contains(selected_box()));
  EXPECT_LT(scale().length, 5e6);
  click_finding(1);
  EXPECT_FALSE(canvas().isVisible());
}

TEST_F(Views, ACauseOfIdleTimeLeadsToItsLargestGap) {
  open(recording("tour.gprof"), gui::View::kOverview);
  click_row(table("Idle time"), 0);
  const analyzer::Span gap = document().analysis.idle.large.at(0).span;
  EXPECT_GT(scale().x_of(gap.start), 0);
  EXPECT_NEAR(scale().width_of(gap), scale().width * 0.6, 2);
}

TEST_F(Views, DeviceMemoryFollowsTheProgramsArrays) {
  open(recording("tour.gprof"));
  const auto row = std::ranges::find(scene().rows.rows(), gui::Row::Kind::kMemory, &gui::Row::kind);
  ASSERT_NE(row, scene().rows.rows().end());
  const auto tooltip_under = [&](const char* kernel) {
    return tooltip_at({scene().box_of(launch_of(kernel))->right() + 3,
                       scene().to_widget_y(row->top + row->height / 2)});
  };
  EXPECT_THAT(tooltip_under("weigh_arrays"), HasSubstr("allocated\n352 MiB"));  // 2^23 * (32 + 12)
  EXPECT_THAT(tooltip_under("transpose_padded"), HasSubstr("allocated\n192 MiB"));  // 3 * 4 * 2^24
}

TEST_F(Views, TheKernelPageHasTheVerdictAndTheCurves) {
  open(recording("tour.gprof"), gui::View::kKernels);
  click_kernel("transpose_conflicting");
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Bound by memory: shared memory at "),
                                    HasSubstr("16,252,928"),  // 31 * 4096 * 4096 / 32 conflicts
                                    HasSubstr("100% at 256 threads"), HasSubstr("at 4.00 KiB"),
                                    HasSubstr("--mode stalls samples them")));
  const gui::ChartData& peak = chart("Against the peak").plot().data;
  const auto busy = [&](const char* unit) {
    return peak.bars.at(row_named("Against the peak", unit)).text.toStdString();
  };
  EXPECT_THAT(
      report_on("tour.gprof"),
      AllOf(HasSubstr("bandwidth " +
                      peak.subtitle.mid(5).replace(" of ", " of the peak of ").toStdString()),
            HasSubstr("DRAM " + busy("DRAM") + ", L2 " + busy("L2"))));
  EXPECT_THAT(chart("Occupancy by block size").plot().data.curve, Contains(QPointF(768, 0.75)));
}

TEST_F(Views, TheHistogramLeadsToTheSlowestLaunchAndShapesCanBeChosen) {
  open(recording("pytorch.gprof"), gui::View::kKernels);
  const analyzer::KernelStats& top = document().analysis.kernels.front();
  gui::Chart& histogram = chart("Durations");
  double launches = 0;
  for (const gui::ChartBar& bar : histogram.plot().data.bars) launches += bar.value;
  EXPECT_EQ(launches, top.timing.timed_launches);
  click_bar(histogram, histogram.plot().data.bars.size() - 1);
  EXPECT_EQ(span_of(document().tables, selection().event_ref().value()).duration(), top.timing.max);

  const analyzer::Shape& last = document().trace.shapes[top.shapes.back().shape];
  choose("Shape", QString::fromStdString(analyzer::describe_shape(last)));
  EXPECT_EQ(chart("Occupancy by block size").plot().data.mark->x(), last.block[0]);
}

TEST_F(Views, StallsShowByReasonAndByLine) {
  open(recording("stalls.gprof"), gui::View::kKernels);
  click_kernel("weigh_structs");
  EXPECT_EQ(chart("Stalls").plot().data.row_names.at(0), "long_scoreboard");
  show(gui::View::kSource);
  EXPECT_THAT(marked_line(), HasSubstr("particles[i].mass"));
  EXPECT_EQ(find<gui::SourceView>().count_at(17).heat, 1);
  EXPECT_THAT(column("Remark", "Instructions"), Contains("long_scoreboard"));
}

TEST_F(Views, TheMarginCountsAndTheMachineCodeFollowsTheLine) {
  open(recording("tour.gprof"), gui::View::kSource);
  auto& view = find<gui::SourceView>();
  // 4096 * 4096 / 32 accesses by warps: a row takes one wavefront, and a column 32.
  EXPECT_EQ(view.count_at(52).text, "524,288");
  EXPECT_EQ(view.count_at(56).text, "16,777,216");
  EXPECT_EQ(view.count_at(52).heat, 1.0 / 32);
  EXPECT_EQ(view.count_at(54).text, "");
  EXPECT_THAT(selected_instructions(),
              AllOf(Contains(HasSubstr("LDS")), Each(Not(HasSubstr("STS")))));
  EXPECT_THAT(column("Remark", "Instructions"), Contains("32.0x wavefronts"));
  choose("Counts in the margin", "Global sectors");
  EXPECT_EQ(view.count_at(56).text, "2,097,152");  // 4096 * 4096 * 4 / 32

  const int line = view.fontMetrics().lineSpacing();
  click(*view.viewport(), view.cursorRect().center() + QPoint(40, -line));
  EXPECT_THAT(marked_line(), HasSubstr("55: for "));
  EXPECT_THAT(selected_instructions(), Each(Not(HasSubstr("LDS"))));
  const std::vector<std::string> code = column("Instruction", "Instructions");
  const auto barrier =
      std::ranges::find_if(code, [](auto& text) { return text.starts_with("BAR"); });
  click_row(table("Instructions"), static_cast<int>(barrier - code.begin()));
  EXPECT_EQ(marked_line(), "54: __syncthreads();");
  click_button("Machine code");
  EXPECT_FALSE(table("Instructions").isVisible());
}

TEST_F(Views, ALibraryKernelShowsItsInstructionsInPlaceOfSource) {
  open(recording("pytorch.gprof"), gui::View::kSource);
  click_finding(1);
  const int row = table("Instructions").currentIndex().row();
  EXPECT_EQ(std::stoul(column("Offset", "Instructions").at(row), nullptr, 16),
            document().analysis.findings[1].location.offset);
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("no line information"), HasSubstr("Machine code was not recorded")));
}

TEST_F(Views, InstructionsThatNothingTellsApartShareARowWithNoHeat) {
  open(recording("pytorch.gprof"), gui::View::kSource);
  click_kernel("add[f32]");
  const std::size_t instructions =
      analyzer::code_profile(document().trace, *selection().shape()).instructions.size();
  std::size_t listed = 0;
  for (const std::string& count : column("Instructions", "Instructions"))
    listed += std::stoul(count);
  EXPECT_EQ(listed, instructions);
  const QAbstractItemModel& rows = *table("Instructions").model();
  EXPECT_LT(rows.rowCount(), instructions / 4);
  EXPECT_THAT(column("Offset", "Instructions").at(0), HasSubstr("0000 to "));
  EXPECT_EQ(rows.index(0, 0).data(gui::kHeatRole).toDouble(), 0);
}

TEST_F(Views, FindingsShowTheTimeAtStakeThatRanksThem) {
  open(recording("tour.gprof"), gui::View::kOverview);
  const QAbstractItemModel& rows = *find<gui::FindingList>().model();
  EXPECT_EQ(rows.index(0, 0).data(gui::FindingModel::kStakeRole), "up to 60.5 us");
}

TEST_F(Views, TheBreakdownSaysWhenItLeavesOutLaunches) {
  open(recording("tour.gprof"), gui::View::kOverview);
  EXPECT_THAT(visible_text(), Not(HasSubstr("measured in place")));
  open(recording("pytorch.gprof"), gui::View::kOverview);
  click_button("Where the time went");
  EXPECT_THAT(visible_text(), HasSubstr("leaves out launches measured in place"));
}

TEST_F(Views, CopiesAndCallsHaveTheWholePage) {
  open(recording("tour.gprof"), gui::View::kKernels);
  for (const char* tab : {"Copies", "API calls"}) {
    click_tab(tab);
    EXPECT_FALSE(chart("Durations").isVisible());
    EXPECT_GT(table(tab).height(), window_.height() * 3 / 4);
    click_tab("Launches");
    EXPECT_TRUE(chart("Durations").isVisible());
    EXPECT_LT(table("Launches").height(), window_.height() / 2);
  }
}

TEST_F(Views, TheOldPlotsShowEachCallAndFollowClicks) {
  open(recording("tour.gprof"), gui::View::kPlots);
  gui::Chart& methods = chart("GPU time by method");
  double shares = 0;
  for (const gui::ChartBar& bar : methods.plot().data.bars) shares += bar.value;
  EXPECT_NEAR(shares, 1, 1e-9);
  click_bar(methods, row_named("GPU time by method", "weigh_structs (1)"));
  const gui::ChartData& counters = chart("One kernel's counters").plot().data;
  EXPECT_EQ(counters.title, "Counters of weigh_structs");
  // Each of 2^23 threads touches a sector of its own, where eight could share one.
  EXPECT_EQ(counters.bars.at(1).value, 1 << 23);
  EXPECT_EQ(counters.bars.at(2).value, 1 << 20);

  choose("Counter", "global load sectors");
  const gui::ChartData& across = chart("One counter across calls").plot().data;
  ASSERT_EQ(across.bars.size(), 6U);
  EXPECT_EQ(across.bars[0].value, 1 << 23);
  EXPECT_EQ(across.bars[1].value, 1 << 20);

  gui::Chart& calls = chart("GPU time of each call");
  ASSERT_EQ(calls.plot().data.bars.size(), 6U);
  click_bar(calls, 4);
  EXPECT_EQ(counters.title, "Counters of mix_divergent");
  EXPECT_EQ(calls.plot().data.bars[4].value,
            document().stats_of(*selection().kernel()).timing.total);
  click_button("With copies");
  EXPECT_EQ(calls.plot().data.bars.size(), document().trace.ops.size());
  click_button("With copies");
  drag(calls, calls.plot().area_of(2).center(), calls.plot().area_of(3).center());
  EXPECT_THAT(methods.plot().data.row_names,
              ::testing::ElementsAre("transpose_conflicting (1)", "transpose_padded (1)"));
}

TEST_F(Views, EveryViewAndTableOfThreeRecordingsPaintsInTheSmallestWindow) {
  window_.resize(640, 400);
  for (const char* name :
       {"ranks.gprof", "gallery/hello-leave.gprof", "gallery/peer_copy-direct.gprof"}) {
    open(recording(name));
    for (int view = 0; view < std::ssize(gui::kViews); ++view) {
      show(static_cast<gui::View>(view));
      EXPECT_EQ(window_.grab().size(), QSize(640, 400)) << name;
    }
    for (const gui::View view : {gui::View::kTimeline, gui::View::kKernels}) {
      show(view);
      for (const char* tab : {"Launches", "Copies", "API calls"}) {
        click_tab(tab);
        EXPECT_EQ(window_.grab().size(), QSize(640, 400)) << name;
      }
    }
  }
}

}  // namespace
}  // namespace gprof::testing
