// A kernel that faults.
#include "analyzer/job/job.h"
#include "tests/analyzer/replayed_run.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using ::testing::StartsWith;

class Faults : public ::testing::Test, protected ReplayedRun {
 protected:
  Faults() {
    app.write(format::Notice{"other", "Something else happened."});
    launch(class_of(1, {.code = 1}, "ends_well"), 1, 100);
  }

  [[nodiscard]] format::KernelFault fault(std::uint32_t until, format::StringId kernel = 0) const {
    return {"CUDA_ERROR_ILLEGAL_ADDRESS", first.context, 0, until, kernel};
  }
  std::vector<format::Notice> notices() { return analyzer::analyze_job(path()).analysis.notices; }

  const format::LaunchShape first = class_of(1, {.code = 2}, "first");
  const format::LaunchShape second = class_of(1, {.code = 3}, "second");
};

TEST_F(Faults, ComeFirstWithTheKernelAndTheErrorAndCheckRefusesTheTrace) {
  app.write(fault(launch_for_ever(first)));
  launch_for_ever(second);  // after the error was seen
  const std::string words = "The kernel first faulted with CUDA_ERROR_ILLEGAL_ADDRESS.";
  EXPECT_EQ(notices().at(0).code, "kernel-fault");
  EXPECT_THAT(analyzer_output({"report", path()}), StartsWith("! " + words));
  EXPECT_THAT(analyzer_output({"report", path(), "--summary"}), StartsWith("! " + words));
  const std::string good = recording_path("tour");
  expect_refusal(run_analyzer({"check", good, path()}), words);
  expect_refusal(run_analyzer({"check", path(), good}), words);
}

TEST_F(Faults, NameEveryKernelThatDidNotEnd) {
  launch_for_ever(first);
  app.write(fault(launch_for_ever(second)));
  EXPECT_THAT(
      notices().at(0).message,
      StartsWith("A kernel faulted with CUDA_ERROR_ILLEGAL_ADDRESS: one of first and second."));
}

TEST_F(Faults, NameOnlyTheOneWhoseReplayFaultedToo) {
  launch_for_ever(first);
  const std::uint32_t last = launch_for_ever(second);
  app.write(fault(last));
  app.write_afterwards(fault(last, second.name));
  ASSERT_EQ(notices().size(), 2);
  EXPECT_THAT(notices()[0].message, StartsWith("The kernel second faulted"));
}

TEST_F(Faults, AreToldEvenWithNoRecordOfTheKernel) {
  app.write(fault(1000));
  EXPECT_THAT(notices().at(0).message,
              StartsWith("A kernel faulted with CUDA_ERROR_ILLEGAL_ADDRESS. "));
}

}  // namespace
}  // namespace gprof::testing
