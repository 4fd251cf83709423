// What a run with replays adds to the views.
#include "gui/kernels/kernel_model.h"
#include "gui/source/access_diagram.h"
#include "tests/analyzer/replayed_run.h"
#include "tests/gui/app_driver.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Replayed : public AppDriver {
 protected:
  ReplayedRun run;
};

TEST_F(Replayed, OneDefaultRunShowsCountsAddressesAndStalls) {
  open(recording("released/format-2.gprof"), gui::View::kSource);
  click_kernel("weigh_structs");
  EXPECT_THAT(find<gui::AccessDiagram>().accessibleDescription().toStdString(),
              HasSubstr("32 sectors, with 128 of 1,024 bytes used"));
  // Of the stalls, only those that matter stand beside the sectors.
  EXPECT_THAT(column("Remark", "Instructions"),
              AllOf(::testing::IsSupersetOf({"8.0x sectors", "long_scoreboard"}),
                    ::testing::Not(::testing::Contains("selected"))));
  click_kernel("mix_in_pairs");
  EXPECT_THAT(visible_text(), HasSubstr("Measured, with no findings. Warps were "));
}

TEST_F(Replayed, TheOverviewHasTheReplaysTimeTheUntracedTimeAndWhatIsUnknown) {
  const ReplayedRun::Launches measured = run.launch(run.class_of(1), 1, 100);
  run.replay(measured, {});
  run.launch(run.class_of(2), 9, 100);
  run.app.write_afterwards(format::TracingCost{key_of(measured.shape), 8'000});
  open(run.path(), gui::View::kOverview);
  EXPECT_THAT(visible_text(),
              AllOf(HasSubstr("2.00 s of replays"), HasSubstr("k takes 92.0 us, not 100 us"),
                    HasSubstr("No findings in launches that take 10% of its time. The others were "
                              "not measured: no time was left.")));
}

TEST_F(Replayed, AKernelThatFaultedIsNamedAndFlagged) {
  run.launch(run.class_of(1), 1, 100);
  const format::LaunchShape wild = run.class_of(1, {.code = 2}, "wild");
  run.app.write(
      format::KernelFault{"CUDA_ERROR_ASSERT", wild.context, 0, run.launch_for_ever(wild)});
  open(run.path(), gui::View::kOverview);
  EXPECT_THAT(visible_text(), HasSubstr("The kernel wild faulted with CUDA_ERROR_ASSERT."));
  const QAbstractItemModel& kernels = *table().model();
  EXPECT_FALSE(kernels.index(0, 0).data(gui::kFlagRole).isValid());
  EXPECT_TRUE(kernels.index(1, 0).data(gui::kFlagRole).isValid());
  click_kernel("wild");
  EXPECT_THAT(visible_text(), HasSubstr("It faulted with CUDA_ERROR_ASSERT."));
}

}  // namespace
}  // namespace gprof::testing
