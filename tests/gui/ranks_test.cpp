// Jobs of several ranks: the heat map, and what the views hold as ranks are unfolded.
#include <QAbstractButton>
#include <QHeaderView>
#include <QTest>
#include <QToolTip>

#include "gui/ranks/heat_map.h"
#include "gui/ranks/rank_painter.h"
#include "gui/system/settings.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"
#include "tests/support/run_program.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

class Ranks : public AppDriver {
 protected:
  // Too many to be unfolded at first.
  static constexpr int kRanks = 20;
  static constexpr int kLate = 13;
  static constexpr std::uint64_t kSteps = 10;

  void open_job(int ranks = kRanks, int late = kLate) {
    path_ = write_slow_job(generated_, ranks, late, kSteps);
    open(path_, gui::View::kOverview);
  }
  gui::HeatMap& map() { return find<gui::HeatMap>(); }
  QRect band_of(std::size_t rank) {
    return map().scene().rect_of(map().scene().bands.band_of(rank).value());
  }
  void click_rank(std::size_t rank) { click(map(), band_of(rank).center()); }
  // Without waiting for it to load.
  void ask_for(analyzer::Index rank) { emit selection().rank_wanted(rank); }
  QColor colour_at(std::size_t rank, std::uint64_t time) {
    return map().grab().toImage().pixelColor(map().scene().x_of(static_cast<analyzer::Time>(time)),
                                             band_of(rank).center().y());
  }
  QColor colour_of(analyzer::Slice slice) {
    return gui::slice_colour(slice, gui::Theme(window_.palette()));
  }

  GeneratedTrace generated_;
  std::string path_;
};

TEST(RankCells, ResamplingSharesASliceByItsOverlap) {
  const std::vector<analyzer::Slice> slices = {{1, 0}, {0, 0.5}};
  // They are 100 to 200 and 200 to 300, and the parts 0 to 150, 150 to 300 and 300 to 450.
  const std::vector<analyzer::Slice> parts = analyzer::resample(slices, {100, 300}, {0, 450}, 3);
  EXPECT_NEAR(parts[0].computing, 50.0 / 150, 1e-6);
  EXPECT_NEAR(parts[1].computing, 50.0 / 150, 1e-6);
  EXPECT_NEAR(parts[1].communicating, 0.5 * 100 / 150, 1e-6);
  EXPECT_NEAR(parts[2].computing + parts[2].communicating, 0, 1e-6);
}

TEST(RankCells, EveryRowIsInTheBandThatIsDrawnForIt) {
  for (const std::size_t rows : {2, 83, 84, 1024}) {
    const gui::RankBands bands{.rows = rows, .count = rows, .room = 250, .tallest = 22};
    EXPECT_GE(bands.least_height(), gui::RankBands::kThinnest);
    EXPECT_LE(bands.top_of(bands.bands()), 250);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t band = bands.band_of(row).value();
      ASSERT_TRUE(bands.first_row_of(band) <= row && row < bands.first_row_of(band + 1));
      ASSERT_EQ(bands.band_at(bands.top_of(band)), band);
      ASSERT_EQ(bands.band_at(bands.top_of(band + 1) - 1), band);
    }
  }
}

TEST_F(Ranks, ASmallJobOpensOnTheHeatMapWithAllItsEvents) {
  open_job(4, 2);
  EXPECT_TRUE(map().isVisible());
  EXPECT_THAT(document().unfolded, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("4 ranks"), Not(HasSubstr("Events:"))));
  EXPECT_EQ(colour_at(0, 10 * kMs + 300 * kUs), colour_of({.computing = 1}));
  EXPECT_EQ(colour_at(0, 10 * kMs + 700 * kUs), colour_of({.communicating = 1}));
  EXPECT_EQ(colour_at(2, 10 * kMs + 700 * kUs), colour_of({.computing = 1}));
  EXPECT_EQ(colour_at(2, 15 * kMs + 500 * kUs), colour_of({}));

  // Of 10.95 ms: ten steps of 520 us, and of 430 us, with 1 ms more for the stall.
  QTest::mouseMove(window_.windowHandle(), map().mapTo(&window_, band_of(1).center()));
  EXPECT_THAT(as_read(QToolTip::text()),
              AllOf(HasSubstr("rank 1"), HasSubstr("5.20 ms, 47%"), HasSubstr("5.30 ms, 48%")));
}

TEST_F(Ranks, OneProcessHasNoHeatMap) {
  open(write_haystack(generated_, 10), gui::View::kOverview);
  EXPECT_EQ(window_.findChild<gui::HeatMap*>(), nullptr);
}

TEST_F(Ranks, AnOddRankShowsAmongMoreRanksThanPixels) {
  window_.resize(1000, 500);
  open_job(120, 71);
  ASSERT_LT(map().scene().area.height(), 120);
  EXPECT_EQ(colour_at(71, 15 * kMs + 500 * kUs), colour_of({}));
  EXPECT_EQ(colour_at(100, 15 * kMs + 800 * kUs), colour_of({.communicating = 1}));
  // No finding is needed for that.
  const std::vector<analyzer::RankRow>& rows = document().job->ranks.rows;
  EXPECT_EQ(std::ranges::count_if(rows, &analyzer::RankRow::is_odd), 1);
  EXPECT_TRUE(rows[71].is_odd);
  click_rank(71);
  EXPECT_THAT(document().unfolded, ElementsAre(71));

  // Its neighbour is reached by number, and zooming gives it a row of its own.
  map().setFocus();
  type("72+++++");
  EXPECT_EQ(map().scene().row_drawn_in(map().scene().bands.band_of(72).value()), 72U);
  press(Qt::Key_Return);
  EXPECT_THAT(document().unfolded, ElementsAre(71, 72));
}

TEST_F(Ranks, AClickUnfoldsARankAndOneOnItsNameFoldsIt) {
  open_job();
  EXPECT_THAT(document().trace.ops, IsEmpty());
  EXPECT_THAT(column("Launches"), Contains("200"));
  click_rank(5);
  EXPECT_TRUE(canvas().isVisible());
  EXPECT_THAT(document().unfolded, ElementsAre(5));
  EXPECT_THAT(row_names().front(), StartsWith("rank 5"));
  EXPECT_EQ(document().trace.ops.size(), 3 * kSteps);

  click(map(), {20, band_of(5).center().y()});
  EXPECT_THAT(row_names(), IsEmpty());
  EXPECT_THAT(visible_text(), HasSubstr("Events: no rank unfolded"));
}

TEST_F(Ranks, TheKeysStartOnTheOddRank) {
  open_job();
  press(Qt::Key_Down);
  EXPECT_THAT(visible_text(), HasSubstr("rank 13  ·  computing 8.20 ms"));
  press(Qt::Key_Up);
  press(Qt::Key_Right);
  EXPECT_THAT(document().unfolded, ElementsAre(12));
  show(gui::View::kOverview);
  press(Qt::Key_Left);
  EXPECT_THAT(document().unfolded, IsEmpty());
  EXPECT_TRUE(map().hasFocus());
}

TEST_F(Ranks, UnfoldingKeepsTheZoomTheSelectionAndTheTables) {
  open_job();
  click_rank(5);
  selection().select_event({gui::TrackKind::kCalls, 7}, gui::Selection::Zoom::kToEvent);
  selection().select_range(analyzer::Span{11 * kMs, 14 * kMs});
  click_tab("Launches");
  click_heading("Duration", "Launches");
  find<QLineEdit>("Filter by name").setText("forward");
  const analyzer::Span window = scale().window();
  const analyzer::ApiCall call = document().trace.calls[7];
  const int sorted_by = table("Launches").horizontalHeader()->sortIndicatorSection();

  click_rank(2);
  EXPECT_THAT(document().unfolded, ElementsAre(2, 5));
  EXPECT_NEAR(static_cast<double>(scale().window().start - window.start), 0, 2);
  EXPECT_NEAR(static_cast<double>(scale().window().end - window.end), 0, 2);
  const analyzer::ApiCall& kept = document().trace.calls.at(selection().event_ref().value().row);
  EXPECT_EQ(std::pair(kept.span, kept.thread), std::pair(call.span, call.thread));
  EXPECT_TRUE(table("Launches").isVisible());
  EXPECT_EQ(table("Launches").model()->rowCount(), 2 * 3);
  EXPECT_EQ(table("Launches").horizontalHeader()->sortIndicatorSection(), sorted_by);
}

TEST_F(Ranks, WhatIsMadeOfEventsSaysWhoseTheyAre) {
  open_job();
  show(gui::View::kTimeline);
  EXPECT_THAT(document().unfolded, ElementsAre(kLate));
  press(Qt::Key_F, Qt::ControlModifier);
  type("forward");
  EXPECT_THAT(visible_text(), HasSubstr("10 matches (rank 13 only)"));

  show(gui::View::kKernels);
  EXPECT_THAT(table().count_text().toStdString(), Not(HasSubstr("only")));
  EXPECT_THAT(visible_text(), HasSubstr("Durations (rank 13 only)"));
  click_tab("Launches");
  EXPECT_THAT(visible_text(), HasSubstr("30 (rank 13 only)"));

  show(gui::View::kPlots);
  EXPECT_THAT(visible_text(), AllOf(HasSubstr("GPU time by method\n"),
                                    HasSubstr("GPU time of each call (rank 13 only)")));
  const auto methods = [this] { return chart("GPU time by method").plot().data.row_names; };
  EXPECT_THAT(methods(), AllOf(Contains("forward (200)"), Contains("copy HtoD (200)")));
  selection().select_range(analyzer::Span{10 * kMs, 10 * kMs + 990 * kUs});
  settle();
  EXPECT_THAT(methods(), Contains("forward (1)"));
  EXPECT_THAT(visible_text(), HasSubstr("GPU time by method (rank 13 only)"));
  EXPECT_THAT(table().count_text().toStdString(), HasSubstr("rank 13 only"));
}

TEST_F(Ranks, AKernelOfAFoldedRankUnfoldsIt) {
  open_job();
  click_rank(5);
  click_kernel("reorder");
  EXPECT_THAT(document().unfolded, ElementsAre(5, kLate));
  EXPECT_EQ(selected_kernel(), "reorder");
  EXPECT_GT(selected_box().width(), 300);
  EXPECT_TRUE(scene().area.contains(selected_box()));
}

TEST_F(Ranks, TheStragglerIsMarkedAndItsFindingUnfoldsIt) {
  open_job();
  const std::vector<analyzer::RankRow>& rows = document().job->ranks.rows;
  EXPECT_EQ(std::ranges::count_if(rows, [](const auto& row) { return row.straggler.has_value(); }),
            1);
  EXPECT_TRUE(rows[kLate].straggler);
  const std::vector<analyzer::Finding>& findings = document().analysis.findings;
  const auto row =
      std::ranges::find(findings, "straggler", &analyzer::Finding::rule) - findings.begin();
  click_finding(static_cast<int>(row));
  EXPECT_THAT(document().unfolded, ElementsAre(kLate));
  EXPECT_EQ(selection().finding(), row);
  EXPECT_TRUE(selection().event_ref());
  EXPECT_TRUE(find<gui::FindingList>().hasFocus());
}

TEST_F(Ranks, AGapUnfoldsItsRankAndIsZoomedTo) {
  open_job();
  const std::vector<std::string> gaps = column("Gaps", "Idle time");
  click_row(table("Idle time"), static_cast<int>(std::ranges::find(gaps, "1") - gaps.begin()));
  EXPECT_THAT(document().unfolded, ElementsAre(kLate));
  const analyzer::Span stall{15 * kMs + 20 * kUs, 16 * kMs + 20 * kUs};
  EXPECT_GT(scale().x_of(stall.start), 0);
  EXPECT_GT(scale().width_of(stall), scale().width / 2);
}

TEST_F(Ranks, AFolderOfRanksOpensUnderItsName) {
  const std::filesystem::path folder = generated_.folder / "run";
  std::filesystem::create_directory(folder);
  for (const std::string rank : {"0", "1"}) {
    std::string text = R"({"generated":true,"distributedInfo":{"world_size":2,"rank":)" + rank;
    text += R"(},"traceEvents":[{"ph":"X","cat":"kernel","name":"scale","pid":0,"tid":7,)"
            R"("ts":100,"dur":50,"args":{"stream":7,"device":)";
    write_file(folder / (rank + ".json"), text.append(rank).append("}}]}"));
  }
  answer_file_dialog(folder);
  use_menu({"File", "Open folder"});
  wait_for_tab();
  EXPECT_THAT(visible_text(), HasSubstr("2 ranks"));
  EXPECT_THAT(column("Launches"), ElementsAre("2"));
  EXPECT_THAT(gui::recent_files(), ElementsAre(std::filesystem::canonical(folder)));

  press(Qt::Key_W, Qt::ControlModifier);
  open(folder / "");  // as a shell completes it
  EXPECT_EQ(window_.windowTitle(), "run - gprof-gui");
}

TEST_F(Ranks, TheOldestRankGivesWayAtTheLimit) {
  open_job();
  for (analyzer::Index rank = gui::OpenedJob::kMostRanks + 1; rank > 0; --rank) ask_for(rank);
  settle();
  EXPECT_EQ(document().unfolded.size(), gui::OpenedJob::kMostRanks);
  EXPECT_EQ(document().unfolded.back(), gui::OpenedJob::kMostRanks);

  gui::OpenedJob large(path_, {}, analyzer::analyze_job(path_));
  for (auto& use : large.analysis.processes) use.events = gui::OpenedJob::kMostEvents / 2;
  large.analysis.processes[9].events = gui::OpenedJob::kMostEvents + 1;
  EXPECT_THAT(large.within_limits({3, 1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(large.within_limits({3, 9}), ElementsAre(9));
}

TEST_F(Ranks, UnfoldingCanBeCancelled) {
  open_job();
  ask_for(3);
  EXPECT_THAT(visible_text(), HasSubstr("Unfolding rank 3"));
  for (QAbstractButton* button : find<gui::Workspace>().findChildren<QAbstractButton*>()) {
    if (button->isVisible() && button->text() == "Cancel") button->click();
  }
  settle();
  EXPECT_THAT(document().unfolded, IsEmpty());
  EXPECT_THAT(visible_text(), Not(HasSubstr("Unfolding")));
}

TEST_F(Ranks, AFileThatHasChangedIsNotMixedWithItsOldAnalysis) {
  open_job();
  GeneratedTrace later;
  write_file(path_, read_file(write_haystack(later, 10)));
  click_rank(5);
  EXPECT_THAT(dismiss_message(), HasSubstr("has changed since it was opened"));
  EXPECT_THAT(document().unfolded, IsEmpty());
}

TEST_F(Ranks, AnExportAndAComparisonCoverTheFoldedRanks) {
  open_job();
  click_rank(5);
  answer_file_dialog(generated_.folder / "all.csv");
  use_menu({"File", "Export", "csv..."});
  dismiss_message();
  EXPECT_EQ(read_file(generated_.folder / "all.csv"),
            run_program({kAnalyzerProgram, "export", path_, "--format", "csv"}).out);
  find<gui::Workspace>().compare_with(path_);
  settle();
  EXPECT_THAT(visible_text(), HasSubstr("No regression"));
}

TEST_F(Ranks, ALaunchShowsItsCollectiveAndItsStack) {
  analyzer::Trace trace = analyzer::load_whole_job(write_slow_job(generated_, 2, 1, 1)).trace;
  const analyzer::Analysis analysis = analyzer::analyze(trace);
  const gui::EventRef launch{gui::TrackKind::kStream,
                             static_cast<analyzer::Index>(trace.ops.size() - 1)};
  const auto text = static_cast<analyzer::Index>(trace.texts.size());
  trace.texts.insert(trace.texts.end(), {"train.py", "main", "step"});
  trace.frames = {{analyzer::kNone, text + 1, text, 40}, {0, text + 2, text, 12}};
  trace.stacks.assign(trace.calls.size(), 1);
  const auto described = [&](std::size_t frames) {
    std::string lines;
    for (const auto& detail : describe_event({trace, analysis}, launch, frames).details) {
      lines += detail.name + "=" + detail.value + "\n";
    }
    return lines;
  };
  EXPECT_THAT(described(2), AllOf(HasSubstr("collective=AllReduce of 4.00 MiB among 2 ranks\n"),
                                  HasSubstr("stack=step  train.py:12\n=main  train.py:40\n")));
  EXPECT_THAT(described(1), HasSubstr("stack=step  train.py:12\n=and 1 outer frame\n"));
}

}  // namespace
}  // namespace gprof::testing
