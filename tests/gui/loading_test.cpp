#include <QProgressBar>
#include <QSemaphore>
#include <QThreadPool>

#include "gui/app/banner.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

namespace gprof::testing {
namespace {

using ::testing::HasSubstr;

// Holds every worker thread, so that a load stays pending for as long as a test needs.
class BusyWorkers {
 public:
  BusyWorkers() {
    for (int worker = 0; worker < count_; ++worker) pool_.start([this] { gate_.acquire(); });
  }
  ~BusyWorkers() {
    gate_.release(count_);
    pool_.waitForDone();
  }

 private:
  QThreadPool& pool_ = gui::LoadJob::workers();
  int count_ = pool_.maxThreadCount();
  QSemaphore gate_;
};

class Loading : public AppDriver {
 protected:
  GeneratedTrace generated_;
};

TEST_F(Loading, TheWindowAnswersWhileLoadingAndCanCancel) {
  const std::string path = write_two_ranks(generated_);
  {
    const BusyWorkers busy;
    window_.open(path);
    settle();
    EXPECT_TRUE(find<QProgressBar>().isVisible());
    click_button("Cancel");
  }
  settle();
  EXPECT_THAT(visible_text(), HasSubstr("cancelled"));
  EXPECT_EQ(window_.current_tab()->workspace(), nullptr);

  click_button("Try again");
  wait_for_tab();
  EXPECT_EQ(column("Kernel").size(), 3U);
}

TEST_F(Loading, PendingLoadsLeaveQtsOwnPoolFreeToPaint) {
  const BusyWorkers busy;
  for (const char* name : {"tour.gprof", "ranks.gprof", "pytorch.gprof", "known_answers.gprof"}) {
    window_.open(recording(name));
  }
  settle();
  ASSERT_TRUE(QThreadPool::globalInstance()->waitForDone(5000));
  EXPECT_EQ(window_.grab().size(), window_.size());
  EXPECT_TRUE(window_.current_tab()->loading());
}

TEST_F(Loading, ATabCanBeClosedWhileItLoads) {
  const BusyWorkers busy;
  window_.open(write_two_ranks(generated_));
  press(Qt::Key_W, Qt::ControlModifier);
  EXPECT_THAT(visible_text(), HasSubstr("Or drop one here"));
}

TEST_F(Loading, ProgressRisesAndStopsTheLoadWhenRefused) {
  const std::string path = write_haystack(generated_, 50'000);
  std::vector<double> shares;
  const auto stop_half_way = [&](double share) { return shares.emplace_back(share) < 0.4; };
  EXPECT_THROW(gui::load_document(path, stop_half_way), analyzer::Cancelled);
  EXPECT_GT(shares.size(), 2U);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
}

TEST_F(Loading, AWrongFileGetsAMessageAndLeavesOtherTabsAlone) {
  const std::string good = write_two_ranks(generated_);
  open(good);
  const gui::TraceTab* first = window_.current_tab();
  write_file(generated_.folder / "notes.txt", "These are not the kernels you are looking for.");
  open(generated_.folder / "notes.txt");
  EXPECT_THAT(visible_text(), HasSubstr("notes.txt is not a gprof-cuda trace"));
  press(Qt::Key_3, Qt::ControlModifier);

  open(good);
  EXPECT_EQ(window_.current_tab(), first);
  EXPECT_TRUE(canvas().isVisible());
}

TEST_F(Loading, ReloadShowsTheFileAsItIsNow) {
  const std::string path = write_two_ranks(generated_);
  open(path);
  GeneratedTrace later;
  write_file(path, read_file(write_haystack(later, 10)));
  press(Qt::Key_F5);
  wait_for_tab();
  EXPECT_THAT(column("Kernel"), ::testing::ElementsAre("tiny", "needle"));
}

TEST_F(Loading, ARecordingCutAnywhereOpensAndSaysSo) {
  const std::string whole = read_file(recording("tour.gprof"));
  for (std::size_t tenths = 1; tenths < 10; ++tenths) {
    write_file(generated_.folder / "cut.gprof", whole.substr(0, whole.size() * tenths / 10));
    open(generated_.folder / "cut.gprof");
    EXPECT_TRUE(find<gui::Banner>().isVisible());
    EXPECT_THAT(visible_text(), HasSubstr("This trace is incomplete"));
    press(Qt::Key_W, Qt::ControlModifier);
  }
}

}  // namespace
}  // namespace gprof::testing
