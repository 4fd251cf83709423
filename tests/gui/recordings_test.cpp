// The window on the real recordings other than the tour.
#include <algorithm>
#include <map>

#include "tests/gui/app_driver.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

class Recording : public AppDriver {
 protected:
  // Of the rows on the timeline, in order.
  std::vector<const analyzer::Track*> tracks_of(gui::TrackKind kind) {
    std::vector<const analyzer::Track*> tracks;
    for (const gui::Row& row : scene().rows.rows()) {
      if (row.track && document().tracks[*row.track].kind == kind) {
        tracks.push_back(&document().tracks[*row.track]);
      }
    }
    return tracks;
  }

  std::map<std::string, int> ranges_in(const analyzer::Lane& lane) {
    std::map<std::string, int> counts;
    for (std::size_t at = 0; at < lane.size(); ++at) {
      ++counts[analyzer::event_name(document().tables, {gui::TrackKind::kRanges, lane.row(at)})];
    }
    return counts;
  }
};

TEST_F(Recording, PyTorchHasALaneForItsStreamEachThreadAndEachDepthOfRanges) {
  open(recording("pytorch.gprof"));
  EXPECT_EQ(row_names().at(2), "Default stream");
  EXPECT_GE(tracks_of(gui::TrackKind::kCalls).size(), 2U) << "autograd has a thread of its own";
  const std::vector<analyzer::Lane>& depths = tracks_of(gui::TrackKind::kRanges).at(0)->lanes;
  ASSERT_EQ(depths.size(), 2U);
  EXPECT_THAT(ranges_in(depths[0]), ElementsAre(Pair("step", 8)));
  EXPECT_THAT(ranges_in(depths[1]),
              ElementsAre(Pair("backward", 8), Pair("forward", 8), Pair("optimizer", 8)));
  EXPECT_GT(scale().width_of(document().launches.kernel_work), scale().width * 0.3);

  const QPoint first_step = scene().box_of({gui::TrackKind::kRanges, depths[0].row(0)})->center();
  EXPECT_THAT(tooltip_at(first_step), StartsWith("step"));
}

TEST_F(Recording, EveryPyTorchKernelIsOneClickAway) {
  open(recording("pytorch.gprof"));
  const std::vector<std::string> kernels = column("Kernel");
  EXPECT_THAT(kernels, Contains("add[f32]"));
  for (const std::string& kernel : kernels) {
    click_kernel(kernel);
    EXPECT_EQ(analyzer::event_name(document().tables, selection().event_ref().value()), kernel);
    EXPECT_TRUE(scene().area.contains(selected_box())) << kernel;
  }
}

TEST_F(Recording, EachRankHasItsOwnStreamAndThread) {
  window_.resize(1280, 720);
  open(recording("ranks.gprof"));
  const auto& table = this->table();
  const bool fits_from_the_top =
      (table.currentIndex().row() + 1) * table.rowHeight(0) <= table.viewport()->height();
  EXPECT_EQ(table.rowViewportPosition(0) == 0, fits_from_the_top) << "it opens scrolled";
  EXPECT_THAT(row_names(), AllOf(Contains(StartsWith("rank 0")), Contains(StartsWith("rank 1"))));
  for (const gui::TrackKind kind : {gui::TrackKind::kStream, gui::TrackKind::kCalls}) {
    std::vector<gui::Index> processes;
    for (const analyzer::Track* track : tracks_of(kind)) processes.push_back(track->process);
    EXPECT_THAT(processes, ElementsAre(0, 1));
  }
  EXPECT_THAT(column("Launches"), AllOf(::testing::SizeIs(6), Each("2")));

  // The two launches of a kernel are in different ranks.
  const auto rank = [&] {
    const analyzer::Trace& trace = document().trace;
    return trace.context_of(trace.ops[selection().event_ref().value().row]).process;
  };
  click_kernel("weigh_structs");
  click_button("Previous");
  const gui::Index first = rank();
  click_button("Next");
  EXPECT_NE(rank(), first);
  EXPECT_TRUE(scene().area.contains(selected_box()));
  EXPECT_THAT(marked_line(), HasSubstr("// fault: uncoalesced-global"));
}

TEST_F(Recording, TheTableShowsTheKnownAnswers) {
  open(recording("known_answers.gprof"));
  const auto cell = [&](const std::string& kernel, const QString& title) {
    const std::vector<std::string> kernels = column("Kernel");
    return column(title).at(std::ranges::find(kernels, kernel) - kernels.begin());
  };
  EXPECT_EQ(cell("load_offset", "Load efficiency"), "80%");
  EXPECT_EQ(cell("load_broadcast", "Load efficiency"), "100%");
  EXPECT_EQ(cell("shared_stride<32>", "Bank conflicts"), "2,031,616");  // 2 * 31 * 32,768
  EXPECT_EQ(cell("shared_stride<33>", "Bank conflicts"), "0");
  EXPECT_EQ(cell("shared_float4", "Static shared"), "4.00 KiB");  // 256 * 16 bytes
  EXPECT_EQ(cell("branch_by_lane", "Divergent branches"), "32,768");
}

}  // namespace
}  // namespace gprof::testing
