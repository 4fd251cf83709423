// The views of the host's stacks, on generated runs whose times follow from write_training().
#include "gui/flame/flame_canvas.h"
#include "gui/overview/step_chart.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

class Stacks : public AppDriver {
 protected:
  gui::FlameCanvas& flame() { return find<gui::FlameCanvas>(); }

  // "name:line time", callers first.
  std::vector<std::string> boxes() {
    const analyzer::Flame& shown = flame().flame();
    std::vector<std::string> words;
    words.reserve(shown.boxes.size());
    for (const analyzer::FlameBox& box : shown.boxes) {
      const analyzer::StackLabel& label = shown.labels[box.label];
      words.push_back(label.name +
                      (label.place.line == 0 ? "" : ":" + std::to_string(label.place.line)) + " " +
                      analyzer::describe_time(shown, box));
    }
    return words;
  }

  QRect box_named(const std::string& start) {
    const std::vector<std::string> all = boxes();
    const auto found =
        std::ranges::find_if(all, [&](const std::string& one) { return one.starts_with(start); });
    if (found == all.end()) throw std::runtime_error("no box " + start);
    return flame().area_of(static_cast<analyzer::Index>(found - all.begin())).toRect();
  }

  // The last of that name on the timeline.
  gui::EventRef stretch_named(const std::string& name) {
    for (auto row = static_cast<analyzer::Index>(document().stretches.all.size()); row-- > 0;) {
      const gui::EventRef event{gui::TrackKind::kStretches, row};
      if (analyzer::event_name(document().tables, event) == name) return event;
    }
    throw std::runtime_error("no stretch " + name);
  }

  GeneratedTrace generated_;
};

TEST_F(Stacks, TheFlameGraphHasAStepTheWholeRunOrTheRange) {
  open(write_training(generated_), gui::View::kFlame);
  EXPECT_THAT(boxes(), ElementsAre("all 700 us", "<module>:5 600 us", "forward:2 600 us",
                                   "aten::addmm 600 us", "gemm 600 us", "<module>:3 100 us",
                                   "relu 60.0 us", "scale 40.0 us"));
  click_button("Libraries");
  EXPECT_THAT(boxes(), Contains("linear:1700 600 us"));
  choose("Part of the run", "The whole run");
  EXPECT_EQ(boxes().at(0), "all 14.0 ms");
  click_tab("Idle time");
  EXPECT_THAT(boxes(), IsSupersetOf({"all 5.70 ms", "waiting for the data loader 5.66 ms"}));

  selection().select_range(analyzer::Span{10'900 * kUs, 11'100 * kUs});
  settle();
  EXPECT_EQ(boxes().at(0), "all 100 us");
  click_tab("GPU time");
  EXPECT_EQ(boxes().at(0), "all 600 us");
}

TEST_F(Stacks, ABoxZoomsIsFoundAndLeadsToItsLineAndItsLaunch) {
  open(write_training(generated_), gui::View::kFlame);
  press(Qt::Key_F, Qt::ControlModifier);
  type("TRAIN.py:3");
  EXPECT_THAT(visible_text(), HasSubstr("14% matches"));

  double_click(*flame().viewport(), box_named("<module>:3").center());
  EXPECT_NEAR(box_named("relu").width(), 0.6 * box_named("all").width(), 2);
  EXPECT_EQ(marked_line(), "3: graph = capture(tail)");
  press(Qt::Key_Escape);
  click(*flame().viewport(), box_named("aten::addmm").center());
  EXPECT_EQ(marked_line(), "2: return layer(x)");
  const auto& source = find<gui::SourceView>();
  EXPECT_EQ(source.count_at(2, 0).text, "600 us");
  EXPECT_EQ(source.count_at(7, 1).text, "670 us");
  EXPECT_EQ(source.count_at(7, 0).text, "");
  choose("Times in the margin", "The whole run");
  EXPECT_EQ(source.count_at(4, 2).text, "5.66 ms");

  click_button("Show on the timeline");
  EXPECT_EQ(analyzer::event_name(document().tables, selection().event_ref().value()), "gemm");
  EXPECT_GT(selected_box().width(), scale().width / 4);
}

TEST_F(Stacks, TheTimelineHasStepsOperatorsGapsAndSamples) {
  open(write_training(generated_));
  EXPECT_THAT(row_names(), ElementsAre(HasSubstr("GPU 0"), "Steps", "Default stream", "Operators",
                                       "Lines", "Idle", "Thread 100", "API", "Host stack"));
  EXPECT_THAT(tooltip_at(scene().box_of(stretch_named("step 10"))->center()),
              AllOf(HasSubstr("1.00 ms"), HasSubstr("70%")));
  const QPoint under_gemm(scene().box_of(launch_of("gemm"))->center().x(),
                          scene().to_widget_y(scene().rows.rows().at(3).lane_top(0)) + 2);
  EXPECT_THAT(tooltip_at(under_gemm), HasSubstr("train.py:2  return layer(x)"));
  click(canvas(), scene().box_of(stretch_named("waiting for the data loader"))->center());
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("train.py:4  for batch in loader:"),
                                    HasSubstr("__next__  dataloader.py:700")));
  EXPECT_EQ(marked_line(), "4: for batch in loader:");

  click_tab("Details");
  selection().select_event(launch_of("gemm"), gui::Selection::Zoom::kStay);
  settle();
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("operator\naten::addmm"), HasSubstr("linear  functional.py:1700")));
  press(Qt::Key_F, Qt::ControlModifier);
  type("data loader");
  EXPECT_THAT(visible_text(), HasSubstr("19 matches"));
}

TEST_F(Stacks, AGraphsNodesHaveTheirTimesAndTheLineThatCapturedThem) {
  open(write_training(generated_), gui::View::kKernels);
  click_tab("Graphs");
  EXPECT_THAT(column("Graph and node", "Graphs"),
              ElementsAre("▾ Graph 1, 2 nodes", HasSubstr("relu"), HasSubstr("scale")));
  EXPECT_THAT(column("Launches", "Graphs"), ElementsAre("20", "20", "20"));
  EXPECT_THAT(column("Mean", "Graphs"), ElementsAre("100 us", "60.0 us", "40.0 us"));
  EXPECT_THAT(column("Launched or captured at", "Graphs"),
              ElementsAre("train.py:6", "train.py:3", "train.py:3"));
  click_row(table("Graphs"), 2);
  EXPECT_EQ(analyzer::event_name(document().tables, selection().event_ref().value()), "scale");
  click_row(table("Graphs"), 0);
  EXPECT_THAT(column("Graph and node", "Graphs"), ElementsAre("▸ Graph 1, 2 nodes"));
  press(Qt::Key_Return);
  click_heading("Total", "Graphs");
  EXPECT_THAT(column("Total", "Graphs"), ElementsAre("2.00 ms", "1.20 ms", "800 us"));
}

TEST_F(Stacks, TheOverviewLeadsWithTheStepAndTheLinesAndAFindingWithItsLine) {
  open(write_training(generated_), gui::View::kOverview);
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("GPU busy 700 us"), HasSubstr("waiting for the data loader 2")));
  ASSERT_TRUE(table("Lines").isVisible());
  const std::vector<std::string> lines = column("Line", "Lines");
  click_row(table("Lines"),
            static_cast<int>(std::ranges::find(lines, "train.py:2") - lines.begin()));
  EXPECT_EQ(marked_line(), "2: return layer(x)");
  EXPECT_THAT(visible_text(), HasSubstr("it gives the GPU 600 us of work"));

  const std::vector<analyzer::Finding>& findings = document().analysis.findings;
  const auto starved = std::ranges::find(findings, "starved-by-host", &analyzer::Finding::rule);
  ASSERT_NE(starved, findings.end());
  click_finding(static_cast<int>(starved - findings.begin()));
  EXPECT_EQ(marked_line(), "4: for batch in loader:");
  EXPECT_EQ(analyzer::event_name(document().tables, selection().event_ref().value()),
            "waiting for the data loader");

  auto& steps = find<gui::StepChart>();
  click(steps, steps.column_area(10).center());
  EXPECT_NEAR(scale().time_at(scale().width / 2), 20'500 * kUs, 10 * kUs);
}

TEST_F(Stacks, TwoRunsDifferByTheirSteadySteps) {
  GeneratedTrace earlier;
  open(write_training(generated_, 200), gui::View::kCompare);
  find<gui::Workspace>().compare_with(write_training(earlier, 600, /*ranks=*/2));
  settle();
  click_tab("Stacks");
  EXPECT_THAT(boxes(), IsSupersetOf({"all -400 us", "gemm -400 us", "relu same"}));
  click_button("Swap");
  EXPECT_THAT(boxes(), Contains("forward +400 us"));
}

TEST_F(Stacks, AJobShowsTheStacksOfItsUnfoldedRanks) {
  open(write_training(generated_, 600, /*ranks=*/17), gui::View::kFlame);
  ASSERT_EQ(document().unfolded.size(), 1);
  EXPECT_THAT(visible_text(), HasSubstr(" only"));
  EXPECT_THAT(boxes(), IsSupersetOf({"all 700 us", "forward:2 600 us"}));
  EXPECT_THAT(column("GPU work", "Lines"), Contains("600 us"));
  show(gui::View::kTimeline);
  EXPECT_THAT(row_names(), IsSupersetOf({"Steps", "Operators", "Idle", "Host stack"}));
}

TEST_F(Stacks, FunctionsWithoutLinesKeepTheirOwnTimes) {
  GeneratedProcess& app = generated_.process();
  for (const std::uint64_t time : {100 * kUs, 300 * kUs}) {
    const std::string name = time == 100 * kUs ? "first" : "second";
    const std::uint32_t frame = app.stack({{name, "/src/app.py"}});
    app.launch(app.shape(name), time, 2 * time,
               {.correlation = app.call_from(frame, "cuLaunchKernel", kUs, 2 * kUs)});
  }
  open(generated_.finish(), gui::View::kFlame);
  click(*flame().viewport(), box_named("first").center());
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("it gives the GPU 100 us of work."),
                                    HasSubstr("no line information")));
}

TEST_F(Stacks, ATraceWithoutStacksSaysWhy) {
  const std::string plain = write_short_run(generated_, sample_source());
  open(plain, gui::View::kFlame);
  EXPECT_THAT(visible_text(), HasSubstr("holds no host stacks: it was recorded with --no-stacks"));
  choose("Part of the run", "The whole run");
  EXPECT_THAT(boxes(), AllOf(Contains("slow 903 us"), Not(Contains(HasSubstr("no stack")))));
  find<gui::Workspace>().compare_with(plain);
  settle();
  click_tab("Stacks");
  EXPECT_THAT(visible_text(), HasSubstr("Stacks are not compared"));
}

}  // namespace
}  // namespace gprof::testing
