// Traces with something missing, or with hostile text.
#include <QTabWidget>
#include <QTextBlock>
#include <QWindow>

#include "gui/app/banner.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class OddTrace : public AppDriver {
 protected:
  GeneratedTrace generated_;
};

TEST_F(OddTrace, UnknownIsNeverZeroAndSortsLast) {
  open(write_short_run(generated_, sample_source()), gui::View::kKernels);
  EXPECT_THAT(column("Load efficiency"), ElementsAre("100%", "none", "not measured"));
  EXPECT_THAT(column("Bank conflicts"), ElementsAre("0", "0", "not measured"));
  EXPECT_TRUE(find<gui::Banner>().isVisible());
  click_heading("Store efficiency");
  EXPECT_THAT(column("Kernel"), ElementsAre("slow", "fast", "unmeasured"));
  click_heading("Store efficiency");
  EXPECT_THAT(column("Kernel"), ElementsAre("fast", "slow", "unmeasured"));

  click_kernel("unmeasured");
  EXPECT_THAT(chart("Against the peak").plot().data.absence.toStdString(),
              HasSubstr("Not measured: "));
  show(gui::View::kSource);
  EXPECT_THAT(visible_text(), HasSubstr("Findings are unknown. Its source counts were not "
                                        "measured: the time budget was spent"));
  EXPECT_EQ(marked_line(), "");
}

TEST_F(OddTrace, ConflictsAreUnknownWithoutAnIdealCount) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape shape = app.shape("no_ideal");
  app.measure(shape, Code().shared(32, 0), app.launch(shape, 0, 900 * kUs));
  open(generated_.finish(), gui::View::kOverview);
  EXPECT_THAT(column("Bank conflicts"), ElementsAre("not measured"));
}

TEST_F(OddTrace, ALaunchThatWasTimedWholeIsNoNodeOfItsGraph) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape node = app.shape("node");
  const format::LaunchShape whole{
      .id = 99, .name = app.text("whole_graph"), .flags = format::LaunchShape::kLaunchesWork};
  app.record(whole);
  constexpr std::uint32_t kWhole = format::KernelRecord::kWholeGraph;
  app.launch(node, 10 * kUs, 20 * kUs, {.graph = 1, .graph_node = 1});
  app.launch(node, 20 * kUs, 30 * kUs, {.graph = 1, .graph_node = 2});
  app.launch(whole, 40 * kUs, 90 * kUs, {.graph = 1, .graph_node = kWhole});
  app.launch(whole, 90 * kUs, 95 * kUs, {.graph = 2, .graph_node = kWhole});
  open(generated_.finish(), gui::View::kKernels);
  click_tab("Graphs");
  EXPECT_THAT(column("Graph and node", "Graphs"),
              ElementsAre("▸ Graph 1, 2 nodes", "▸ Graph 2, timed whole"));
  EXPECT_THAT(column("Launches", "Graphs"), ElementsAre("2", "1"));
  EXPECT_THAT(chart("Stalls").plot().data.absence.toStdString(), HasSubstr("it is a whole graph"));
}

TEST_F(OddTrace, AKernelMeasuredOnlyAsGraphNodesCountsAsMeasured) {
  GeneratedProcess& app = generated_.process();
  const format::LaunchShape shape = app.shape("node");
  const std::uint32_t call = app.call("cuGraphLaunch", 0, 5 * kUs);
  app.launch(shape, 10 * kUs, 20 * kUs, {.correlation = call, .graph = 1, .graph_node = 1});
  app.launch(shape, 30 * kUs, 40 * kUs, {.correlation = call, .graph = 1, .graph_node = 2});
  app.measure_graph(shape, Code().load(4, 4), call, 2);
  open(generated_.finish(), gui::View::kOverview);
  click_kernel("node");
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Measured, with no findings"),
                                    Not(HasSubstr("Findings are unknown"))));
}

TEST_F(OddTrace, AFindingWithNoLineSaysHowToGetOne) {
  open(write_haystack(generated_, 10), gui::View::kOverview);
  click_finding(0);
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("offset 0x"), HasSubstr("-lineinfo"),
                                    HasSubstr(document().analysis.findings[0].advice)));
  EXPECT_EQ(marked_line(), "");
}

TEST_F(OddTrace, AFindingAboutNoKernelShowsItsAdviceAndSelectsNoLaunch) {
  const std::string path = write_short_run(generated_, sample_source());
  auto job =
      std::make_shared<gui::OpenedJob>(path, gui::stamps_of(path), analyzer::analyze_job(path));
  std::vector<analyzer::Finding>& findings = job->analysis.findings;
  findings.insert(findings.begin(), analyzer::Finding{});
  findings[0].kernel = findings[0].shape = findings[0].sample = analyzer::kNone;
  findings[0].advice = "Wait less often.";
  open(path, gui::View::kOverview);
  gui::TraceTab& tab = *window_.current_tab();
  auto* workspace = new gui::Workspace(gui::unfold_ranks(job, job->loaded));
  tab.addWidget(workspace);
  tab.setCurrentWidget(workspace);
  settle();
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Wait less often."), HasSubstr("has no line")));
  EXPECT_FALSE(workspace->selection().kernel());
  EXPECT_FALSE(workspace->selection().event_ref());
  const QModelIndex row = workspace->findChild<gui::FindingList*>()->currentIndex();
  EXPECT_THAT(row.data(Qt::AccessibleTextRole).toString().toStdString(), HasSubstr("whole run"));
}

TEST_F(OddTrace, AFindingWhoseSourceIsGoneStillNamesItsLine) {
  open(write_short_run(generated_, {.problem = "the file was not found"}), gui::View::kOverview);
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("/src/app.cu:3"), HasSubstr("file was not found")));
  EXPECT_EQ(marked_line(), "");
}

TEST_F(OddTrace, ALineBeyondTheSourceMarksNothing) {
  open(write_short_run(generated_, {.text = "// shortened\n"}), gui::View::kOverview);
  EXPECT_THAT(visible_text(), HasSubstr("stored file has no such line"));
  EXPECT_EQ(marked_line(), "");
}

TEST_F(OddTrace, OnlyLineFeedsCountAsLineEnds) {
  open(write_short_run(generated_, {.text = "a\rb\xe2\x80\xa9\f\r\n\xff\r\n\tthird\r\n"}),
       gui::View::kOverview);
  EXPECT_EQ(marked_line(), "3: third");
}

TEST_F(OddTrace, ScrollingToALongLineDoesNotJumpBack) {
  open(write_short_run(generated_, {.text = std::string(500, '\n') + std::string(900, 'x')}),
       gui::View::kOverview);
  auto& view = find<gui::SourceView>();
  click(*view.viewport(), {50, 50});
  press(Qt::Key_End, Qt::ControlModifier);
  EXPECT_EQ(view.textCursor().blockNumber(), 500);
  EXPECT_EQ(marked_line(), "");
}

TEST_F(OddTrace, CommentsStringsAndKeywordsAreColouredApart) {
  open(write_short_run(generated_, {.text = "/* int\nint */ x\nint \"// int\" x\n"}),
       gui::View::kOverview);
  const auto coloured = [&](int line) {
    const QTextBlock block = find<gui::SourceView>().document()->findBlockByNumber(line);
    std::vector<std::string> parts;
    for (const QTextLayout::FormatRange& range : block.layout()->formats()) {
      parts.push_back(block.text().mid(range.start, range.length).toStdString());
    }
    return parts;
  };
  EXPECT_THAT(coloured(1), ElementsAre("int */"));
  EXPECT_THAT(coloured(2), ElementsAre("int", "\"// int\""));
}

TEST_F(OddTrace, MarkupStaysText) {
  const std::string markup = "<b>x</b>&lt;%1";
  const std::filesystem::path path = generated_.folder / "<i>a&b[*].gprof";
  std::filesystem::rename(write_named(generated_, markup), path);
  open(path);

  EXPECT_THAT(tooltip_at(scene().box_of({gui::TrackKind::kRanges, 0})->center()),
              HasSubstr(markup));
  EXPECT_THAT(tooltip_at({10, scene().area.top() + 5}), HasSubstr(markup));
  EXPECT_EQ(as_read(table().model()->index(0, 0).data(Qt::ToolTipRole).toString()), markup);
  EXPECT_EQ(marked_line(), "3: " + markup);
  EXPECT_THAT(visible_text(), HasSubstr("GPU 0 (" + markup + ")"));
  click_tab("Details");
  EXPECT_THAT(visible_text(), HasSubstr("NVTX range\n" + markup));
  EXPECT_THAT(visible_text(), Not(HasSubstr("x<%1")));

  const QTabWidget& tabs = *window_.findChild<QTabWidget*>();
  EXPECT_EQ(tabs.tabText(0).toStdString(), "<i>a&&b[*].gprof");
  EXPECT_EQ(as_read(tabs.tabToolTip(0)), path.string());
  EXPECT_THAT(window_.windowHandle()->title().toStdString(), HasSubstr("<i>a&b[*].gprof"));
}

TEST_F(OddTrace, HugeNamesAndBadBytesDoNotPushThePanesAside) {
  open(write_named(generated_, "\xff\n" + std::string(10'000, 'W')), gui::View::kOverview);
  EXPECT_EQ(window_.size(), QSize(1600, 900));
  EXPECT_TRUE(window_.rect().contains(
      find<gui::SourceView>().mapTo(&window_, find<gui::SourceView>().rect().bottomRight())));
  EXPECT_GT(find<gui::SourceView>().height(), 150);
  for (int view = 0; view < std::ssize(gui::kViews); ++view) show(static_cast<gui::View>(view));
  EXPECT_EQ(window_.size(), QSize(1600, 900));
  EXPECT_GT(scene().area.width(), 1000);
  EXPECT_THAT(column("Kernel").at(0), HasSubstr("\\xff\\nWWW"));
}

TEST_F(OddTrace, ARunWithNoGpuWorkSaysSoAndIgnoresInput) {
  generated_.process({.pid = 1, .name = "app"}, {});
  open(generated_.finish());
  wheel(scene().area.center(), 3);
  double_click(canvas(), scene().area.center());
  type("fnp.,0");
  type("grz");
  EXPECT_FALSE(selection().event_ref());
  for (int view = gui::kViews.size() - 1; view >= 0; --view) show(static_cast<gui::View>(view));
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("did not use CUDA"), HasSubstr("No kernel was recorded")));
}

TEST_F(OddTrace, AKernelWithInvalidTimesHasARowButNoPlace) {
  GeneratedProcess& app = generated_.process();
  app.launch(app.shape("backwards"), 5000, 4000);
  open(generated_.finish(), gui::View::kOverview);
  click_kernel("backwards");
  EXPECT_THAT(column("Total"), ElementsAre("not measured"));
  EXPECT_FALSE(selection().event_ref());
  EXPECT_THAT(visible_text(), HasSubstr("1 record with invalid times"));
}

TEST_F(OddTrace, TheBannerOpensToShowAllItHolds) {
  GeneratedProcess& app = generated_.process();
  for (const char* message : {"First.", "Second.", "Third."}) {
    app.write(format::Notice{"generated", message});
  }
  open(generated_.finish(), gui::View::kOverview);
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("Second."), Not(HasSubstr("Third."))));
  click_button("Show all 3");
  EXPECT_THAT(visible_text(), HasSubstr("Third."));
}

}  // namespace
}  // namespace gprof::testing
