// The comparison of two real recordings, against `gprof-analyze diff`.
#include "tests/gui/app_driver.h"
#include "tests/support/run_program.h"
#include "tests/support/scratch_folder.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Compare : public AppDriver {
 protected:
  void choose_file(const std::filesystem::path& path) {
    click_button("Choose a run");
    answer_file_dialog(path);
    pick_from_popup("Another file");
  }

  // Each row must be there, word for word.
  void expect_as_diff(const std::string& before, const std::string& after) {
    const ProgramResult diff = run_program({kAnalyzerProgram, "diff", before, after});
    const auto plain = [](const QString& text) {
      return text.simplified().toLower().toStdString();
    };
    const std::string printed = plain(QString::fromStdString(diff.out));
    EXPECT_THAT(visible_text(), HasSubstr(diff.out.substr(0, diff.out.find('\n'))));
    for (const char* name : {"Totals", "Kernel times"}) {
      const QAbstractItemModel& model = *table(name).model();
      ASSERT_GT(model.rowCount(), 0);
      for (int row = 0; row < model.rowCount(); ++row) {
        QString line;
        for (int cell = 0; cell < model.columnCount(); ++cell) {
          line += model.index(row, cell).data().toString() + ' ';
        }
        EXPECT_THAT(printed, HasSubstr(plain(line)));
      }
    }
    for (const std::string& change : column("What", "Changes")) {
      EXPECT_THAT(printed,
                  HasSubstr(plain(QString::fromStdString(change).remove("Not compared: "))));
    }
  }

  const std::string slow_ = recording("gallery/transpose-naive.gprof");
  const std::string fixed_ = recording("gallery/transpose-padded.gprof");
};

TEST_F(Compare, ShowsWhatDiffDoesInBothDirections) {
  open(fixed_, gui::View::kCompare);
  choose_file(slow_);
  expect_as_diff(slow_, fixed_);
  EXPECT_EQ(column("Outcome", "Totals").at(0), "better");
  EXPECT_THAT(column("What", "Changes").at(0), HasSubstr("Lost warning [uncoalesced-global]"));
  const gui::ChartData& bars = chart("Side by side").plot().data;
  EXPECT_THAT(bars.row_names, ElementsAre("transpose_naive to transpose_tiled<1>"));
  EXPECT_EQ(bars.bars.at(1).value, document().analysis.kernel_time);

  click_button("Swap");
  expect_as_diff(fixed_, slow_);
  EXPECT_EQ(column("Outcome", "Totals").at(0), "REGRESSION");
}

TEST_F(Compare, OffersTheRunsThatWereOpen) {
  const std::string pageable = recording("gallery/pipeline-pageable.gprof");
  const std::string pinned = recording("gallery/pipeline-pinned.gprof");
  open(pageable);
  open(pinned, gui::View::kCompare);
  click_button("Choose a run");
  pick_from_popup(std::filesystem::canonical(pageable).c_str());
  expect_as_diff(pageable, pinned);
}

TEST_F(Compare, AWrongFileGetsAMessage) {
  const ScratchFolder folder;
  write_file(folder / "notes.txt", "These are not the kernels you are looking for.");
  open(fixed_, gui::View::kCompare);
  choose_file(folder / "notes.txt");
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("cannot be compared"), HasSubstr("notes.txt is not")));
}

TEST_F(Compare, BarsMarkTotalsThatHoldAnEstimate) {
  open(recording("pytorch.gprof"), gui::View::kCompare);
  choose_file(recording("tour.gprof"));
  const gui::ChartData& bars = chart("Side by side").plot().data;
  EXPECT_EQ(bars.row_names.at(0), "add[f32]");
  EXPECT_EQ(bars.bars.at(0).text, "not launched");
  EXPECT_EQ(bars.bars.at(1).text, "~349 us");
}

TEST_F(Compare, RunsWithNoTimesSaySo) {
  open(recording("addresses/himeno-swapped.gprof"), gui::View::kCompare);
  choose_file(recording("addresses/himeno-right.gprof"));
  EXPECT_THAT(visible_text(), HasSubstr("Not measured: neither run was timed"));
}

}  // namespace
}  // namespace gprof::testing
