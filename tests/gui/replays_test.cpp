// What a run with replays adds to the views.
#include "collector/format/operation.h"
#include "gui/kernels/kernel_model.h"
#include "gui/source/access_diagram.h"
#include "tests/analyzer/replayed_run.h"
#include "tests/gui/app_driver.h"
#include "tests/gui/sample_traces.h"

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

// Each takes 100 us, moves 50 MB of DRAM and 200 MB of L2, and does that many FP32 operations.
void add_arithmetic_kernel(GeneratedProcess& app, const char* name, std::uint64_t at,
                           std::uint64_t flops) {
  const format::LaunchShape shape = app.shape(name);
  app.launch(shape, at, at + 100 * kUs);
  app.write(format::CounterMeasurement{.key = key_of(shape),
                                       .counters = {{"dram_read_bytes", 40e6},
                                                    {"dram_write_bytes", 10e6},
                                                    {"l2_read_sectors", 6e6},
                                                    {"l2_write_sectors", 25e4},
                                                    {"atomic_sectors", 0}}});
  Code code = Code(flops / 64).plain(1);
  code.records[0].flags = as_flags(format::Operation{format::OperationKind::kFp32, 2});
  app.measure(shape, code);
}

TEST_F(Replayed, TheRooflineHasEveryKernelAndLeadsToIt) {
  format::DeviceInfo gpu = hopper();
  gpu.sm_count = 100;
  gpu.clock_khz = 1'000'000;
  GeneratedTrace made;
  GeneratedProcess& app = made.process({.pid = 41, .name = "app"}, gpu);
  add_arithmetic_kernel(app, "streams", 0, 64'000'000);
  add_arithmetic_kernel(app, "multiplies", kMs, 2'000'000'000);
  open(made.finish(2 * kMs), gui::View::kKernels);
  click_kernel("streams");
  click_tab("Roofline and memory");
  gui::Chart& roofline = chart("Roofline");
  const auto places = [&] {
    std::vector<QPointF> all;
    for (const gui::ChartPoint& point : roofline.plot().data.points) all.push_back(point.at);
    return all;
  };
  using ::testing::UnorderedElementsAre;
  EXPECT_THAT(places(), UnorderedElementsAre(QPointF(1.28, 64e10), QPointF(40, 2e13)));
  choose("Level", "L2");
  EXPECT_THAT(places(), UnorderedElementsAre(QPointF(0.32, 64e10), QPointF(10, 2e13)));
  click(roofline, roofline.plot().on_screen({10, 2e13}).toPoint());
  EXPECT_THAT(visible_text(), HasSubstr("20.0 TFLOP/s, 78% of the FP32 peak of 25.6 TFLOP/s"));
  EXPECT_TRUE(chart("Memory").plot().data.drawing);
}

TEST_F(Replayed, AnOlderTraceSaysWhyItHasNoRoofline) {
  open(recording("released/format-2.gprof"), gui::View::kKernels);
  click_tab("Roofline and memory");
  for (const char* name : {"Roofline", "Memory"})
    EXPECT_THAT(chart(name).plot().data.absence.toStdString(), HasSubstr("an older gprof-collect"));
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
