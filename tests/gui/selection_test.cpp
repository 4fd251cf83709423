// That every view is about the same shape, and about the range, if there is one.
#include <QComboBox>
#include <QTextEdit>

#include "analyzer/queries/range_wording.h"
#include "gui/findings/finding_model.h"
#include "tests/analyzer/compared_runs.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Selecting : public AppDriver {
 protected:
  // The title of the first shape under Details.
  std::string first_shape() {
    const std::string text = find<QTextEdit>("Details").toPlainText().toStdString();
    const std::size_t start = text.find("One launch of ");
    return text.substr(start, text.find('\n', start) - start);
  }

  void select_from(gui::EventRef first, gui::EventRef last) {
    selection().select_range(analyzer::Span{span_of(document().tables, first).start,
                                            span_of(document().tables, last).end});
    settle();
  }
};

TEST_F(Selecting, AFindingsShapeComesFirstInEveryView) {
  MadeRun run{{loading(4), loading(32)}};
  run.kernels[0].shape = {.grid = {1, 2, 8}, .block = {64, 1, 1}};
  run.kernels[0].durations = {150'000};
  run.kernels[1].shape = {.grid = {8, 2, 1}, .block = {64, 1, 1}};
  GeneratedTrace made;
  open(write_run(made, run), gui::View::kOverview);
  const auto& findings = document().analysis.findings;
  const auto row =
      static_cast<int>(std::ranges::find(findings, std::string_view("uncoalesced-global"),
                                         &analyzer::Finding::rule) -
                       findings.begin());
  click_finding(row);
  EXPECT_THAT(visible_text(),
              HasSubstr("about grid 8x2, block 64, one of the kernel's 2 shapes. "));
  show(gui::View::kKernels);
  EXPECT_THAT(find<QComboBox>("Shape").currentText().toStdString(), StartsWith("grid 8x2, "));
  EXPECT_EQ(first_shape(), "One launch of grid 8x2, block 64");
  EXPECT_THAT(as_read(table().currentIndex().siblingAtColumn(8).data(Qt::ToolTipRole).toString()),
              StartsWith("Of grid 1x2x8"));
  show(gui::View::kTimeline);
  click_tab("Details");
  EXPECT_EQ(first_shape(), "One launch of grid 8x2, block 64");
  show(gui::View::kPlots);
  EXPECT_EQ(chart("One kernel's counters").plot().data.subtitle,
            "One launch of grid 8x2, block 64");

  show(gui::View::kKernels);
  choose("Shape", "grid 1x2x8");
  EXPECT_EQ(first_shape(), "One launch of grid 1x2x8, block 64");
  EXPECT_EQ(document().trace.shape_of(document().trace.ops[selection().event_ref()->row]),
            selection().shape()->shape);
  EXPECT_EQ(selection().finding(), static_cast<analyzer::Index>(row));
}

TEST_F(Selecting, SwitchingViewsLeavesAFindingAboutTheRunSelected) {
  open(recording("pytorch.gprof"), gui::View::kKernels);
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("Top kernel: add[f32]"), Not(HasSubstr("Selected launch")),
                    HasSubstr("All launches of add[f32]")));
  show(gui::View::kPlots);
  EXPECT_EQ(chart("One kernel's counters").plot().data.title, "Counters of add[f32]");
  show(gui::View::kOverview);
  EXPECT_EQ(selection().finding(), 0U);
  EXPECT_THAT(visible_text(), HasSubstr("Launch-bound"));
}

TEST_F(Selecting, ARangeMovesTheSelectionToWhatItListsAndMarksWholeRunFigures) {
  open(recording("tour.gprof"));
  select_from(launch_of("weigh_structs"), launch_of("weigh_arrays"));
  EXPECT_EQ(selected_kernel(), "weigh_structs");
  show(gui::View::kOverview);
  EXPECT_THAT(marked_line(), HasSubstr("// fault: uncoalesced-global"));
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("Whole run: GPU busy"), HasSubstr("\nin the whole run; overlap"),
                    HasSubstr("\nin the whole run\n"), HasSubstr("At stake in the whole run")));
  const QModelIndex row = find<gui::FindingList>().currentIndex();
  EXPECT_TRUE(row.data(gui::FindingModel::kStakeRole).toString().endsWith("in the whole run"));
  show(gui::View::kKernels);
  EXPECT_THAT(visible_text(), HasSubstr("All launches of weigh_structs in the whole run"));
  show(gui::View::kPlots);
  EXPECT_EQ(chart("One kernel's counters").plot().data.title, "Counters of weigh_structs");
  show(gui::View::kOverview);
  click_button("Only ");
  EXPECT_THAT(visible_text(), Not(HasSubstr("hole run")));
}

TEST_F(Selecting, TheLaunchStaysWithinTheRangeAndAnEmptyRangeSelectsNothing) {
  GeneratedTrace generated;
  open(write_short_run(generated, sample_source()));
  select_from(launch_of("slow", 2), launch_of("slow", 2));
  EXPECT_EQ(selection().event_ref(), launch_of("slow", 2));
  EXPECT_EQ(selection().finding(), 0U);
  click_kernel("slow");
  EXPECT_EQ(selection().event_ref(), launch_of("slow", 2));

  selection().select_range(analyzer::Span{0, 1000});
  show(gui::View::kKernels);
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("No kernel ran in the range"), Not(HasSubstr("All launches"))));
  click_button("Only ");
  EXPECT_EQ(selected_kernel(), "slow");
}

TEST_F(Selecting, ARangeAcrossAFoldHasBothItsLengths) {
  GeneratedTrace generated;
  open(write_short_run(generated, sample_source()));
  // From the first slow launch's call, to the end of the pause after the third.
  selection().select_range(analyzer::Span{701 * kMs, 1003 * kMs});
  EXPECT_EQ(describe_length(*scene().range, *scale().axis), "302 ms, or 2.00 ms without pauses");
  click_button("Fold pauses");
  EXPECT_EQ(describe_length(*scene().range, *scale().axis), "302 ms");
  click_button("Only 0.701 s to 1.003 s");
  EXPECT_EQ(analyzer::describe_ends({8'161'778'478, 8'161'779'981}),
            "8.16177848 s to 8.16177998 s");
}

}  // namespace
}  // namespace gprof::testing
