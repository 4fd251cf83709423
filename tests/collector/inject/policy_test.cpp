// The rules that keep a program safe, one fact at a time.
#include "collector/inject/measure/policy.h"

#include <gtest/gtest.h>

#include <thread>

#include "collector/inject/measure/launch_gate.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

Situation simple_launch() {
  return {.kernel = {.code = cuda::CodeTraits{}},
          .budget = {.total = 10s},
          .needs = {.counters = true, .source = true},
          .free_device_bytes = [] { return std::uint64_t{64} << 30; },
          .may_reach_host_memory = [] { return false; }};
}

Situation later_launch_in_place() {
  Situation situation = simple_launch();
  situation.program.pinned_memory = true;
  situation.launched_before = true;
  situation.duration = 100us;
  return situation;
}

TEST(Policy, EachUnsafeFactAloneRulesOutReplay) {
  EXPECT_EQ(decide(simple_launch()).step, Step::kReplay);
  for (const auto fact :
       {&ProgramFacts::several_threads, &ProgramFacts::pinned_memory, &ProgramFacts::managed_memory,
        &ProgramFacts::mapped_memory, &ProgramFacts::shared_memory, &ProgramFacts::surfaces}) {
    Situation situation = simple_launch();
    situation.program.*fact = true;
    EXPECT_EQ(decide(situation).obstacle, Obstacle::kTooFewLaunches);
  }
  for (const auto trait : {&cuda::CodeTraits::prints, &cuda::CodeTraits::calls_system}) {
    Situation situation = simple_launch();
    situation.measure_printing = true;
    (*situation.kernel.code).*trait = true;
    EXPECT_EQ(decide(situation).to_replay, Obstacle::kCallsSystem);
  }
}

TEST(Policy, UnreadableCodeIsNeverMeasured) {
  Situation situation = simple_launch();
  situation.kernel.code.reset();
  EXPECT_EQ(decide(situation).obstacle, Obstacle::kUnknownCode);
}

TEST(Policy, InPlaceTakesSourceCountsFirst) {
  Situation situation = later_launch_in_place();
  EXPECT_EQ(decide(situation).step, Step::kSourceInPlace);
  situation.needs.source = false;
  EXPECT_EQ(decide(situation).step, Step::kCountersInPlace);
}

TEST(Policy, OnlyALibrarysOwnWaitingIsMeasuredInPlace) {
  Situation situation = later_launch_in_place();
  situation.kernel.code->may_wait = true;
  EXPECT_EQ(decide(situation).obstacle, Obstacle::kMayWait);
  situation.kernel.waits_only_for_earlier_blocks = true;
  EXPECT_EQ(decide(situation).step, Step::kSourceInPlace);
  situation.program.shared_memory = true;
  EXPECT_EQ(decide(situation).obstacle, Obstacle::kMayWait);

  EXPECT_TRUE(waits_only_for_earlier_blocks("sm80_xmma_gemm_f32f32_execute_kernel__5x_cublas"));
  EXPECT_TRUE(waits_only_for_earlier_blocks("_ZN3cub6detail4scan16DeviceScanKernelIiEEvv"));
  EXPECT_FALSE(waits_only_for_earlier_blocks("_ZN3cub6detail8for_each13static_kernelIiEEvv"));
  EXPECT_FALSE(waits_only_for_earlier_blocks("_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LLv"));
}

TEST(Policy, HalfTheBudgetIsKeptForTheKernelsThatTakeMostTime) {
  Situation situation = later_launch_in_place();
  situation.budget.spent = 6s;
  situation.share = 0.01;
  EXPECT_EQ(decide(situation).obstacle, Obstacle::kBudget);
  situation.share = 0.2;
  EXPECT_EQ(decide(situation).step, Step::kSourceInPlace);
}

TEST(Policy, ALongKernelGetsItsCountersButNoSourceCounts) {
  Situation situation = later_launch_in_place();
  situation.duration = 1s;
  situation.share = 1;
  EXPECT_EQ(decide(situation).step, Step::kCountersInPlace);
  situation.needs.counters = false;
  EXPECT_EQ(decide(situation).obstacle, Obstacle::kBudget);
}

TEST(LaunchGate, ClosesOnlyForAThreadThatIsAlone) {
  LaunchGate gate(1h);
  gate.enter();
  gate.enter();
  EXPECT_FALSE(gate.close(1ms));
  gate.leave();
  EXPECT_TRUE(gate.close(1ms));
  EXPECT_FALSE(gate.try_enter());
  gate.open();
  EXPECT_TRUE(gate.try_enter());
}

TEST(LaunchGate, AThreadHeldTooLongGetsInAndSpoilsTheMeasurement) {
  LaunchGate gate(1ms);
  gate.enter();
  ASSERT_TRUE(gate.close(1ms));
  EXPECT_FALSE(gate.was_forced());
  std::thread([&] { gate.enter(); }).join();
  EXPECT_TRUE(gate.was_forced());
}

}  // namespace
}  // namespace gprof::inject
