// Checking one run against another, where each has captured launches of its own choice.
#include "tests/analyzer/replayed_run.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

class ReplaysCompared : public ::testing::Test {
 protected:
  void expect_check(int status, const std::string& words) {
    const ProgramResult result = run_analyzer(
        {"check", "--strict", "--max-instructions", "5%", before.path(), after.path()});
    EXPECT_EQ(result.exit_code, status) << result.out << result.err;
    EXPECT_THAT(result.out, ::testing::HasSubstr(words));
  }

  ReplayedRun before;
  ReplayedRun after;
};

TEST_F(ReplaysCompared, AClassMeetsItselfWhicheverLaunchWasCaptured) {
  for (ReplayedRun* run : {&before, &after}) {
    const std::uint64_t build = run == &after ? 100 : 0;  // it changes every checksum
    run->replay(run->launch(run->class_of(build + 1), 1, 5), {});
    run->replay(
        run->launch(run->class_of(build + 2), 9, 500),
        run == &after ? ReplayedRun::Found{.sectors = 32, .launch = 3} : ReplayedRun::Found{});
  }
  expect_check(1, "8.0x");
}

TEST_F(ReplaysCompared, AWarmUpAloneIsNotEnoughForAStrictCheck) {
  for (ReplayedRun* run : {&before, &after}) {
    run->replay(run->launch(run->class_of(1), 1, 5), {});
    run->launch(run->class_of(2), 9, 500);
  }
  expect_check(2, "counts of most launches; not measured before and after: no time was left");
}

TEST_F(ReplaysCompared, NamesakesKeepTheirPartnersWhenTheirTimesChangePlaces) {
  for (ReplayedRun* run : {&before, &after}) {
    run->replay(run->launch(run->class_of(1, {.code = 1}), 9, run == &after ? 499 : 501), {});
    run->replay(run->launch(run->class_of(2, {.code = 2}), 9, 500), {.sectors = 32});
  }
  expect_check(0, "No regression.");
}

TEST_F(ReplaysCompared, ScaledCountsThatAgreeRoughlyAreNotCompared) {
  before.replay(before.launch(before.class_of(1), 9, 500), {.instructions = 99});
  after.replay(after.launch(after.class_of(1), 9, 500), {.instructions = 109, .counted_blocks = 8});
  expect_check(2, "the runs counted different blocks");
}

TEST_F(ReplaysCompared, ScaledCountsThatDoubleAreARegression) {
  before.replay(before.launch(before.class_of(1), 9, 500), {.instructions = 99});
  after.replay(after.launch(after.class_of(1), 9, 500), {.instructions = 199, .counted_blocks = 8});
  expect_check(1, "instructions from 100,000 to 200,000");
}

}  // namespace
}  // namespace gprof::testing
