// When an older CUPTI is blamed for what a run lacks, and when it is not.
#include <gmock/gmock.h>

#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::older_cupti_test {
namespace {

using ::testing::HasSubstr;

constexpr std::uint32_t kCupti126 = 24;
constexpr std::uint32_t kCupti130 = 130001;
const format::Skip kSawNoKernel{{}, "counters", "failed", "the counters saw no kernel"};

struct Pairing {
  Pairing(std::uint32_t cupti, std::uint32_t driver)
      : app(generated.process({.pid = 41}, device(cupti, driver))) {
    app.launch(first, 0, 100);
    app.launch(second, 200, 300);
  }

  static format::DeviceInfo device(std::uint32_t cupti, std::uint32_t driver) {
    format::DeviceInfo info = hopper();
    info.cupti_version = cupti;
    info.driver_version = driver;
    return info;
  }

  std::string blame() {
    for (const format::Notice& notice : generated.load().analysis.notices) {
      if (notice.code == "older-cupti") return notice.message;
    }
    return {};
  }

  GeneratedTrace generated;
  GeneratedProcess& app;
  format::LaunchShape first = app.shape("first");
  format::LaunchShape second = app.shape("second");
};

TEST(OlderCupti, IsBlamedForCountersThatSawNothing) {
  Pairing run(kCupti126, 13000);
  run.app.write(kSawNoKernel);
  EXPECT_THAT(run.blame(), HasSubstr("no hardware counters, probably because its CUPTI, from CUDA "
                                     "12, is too old for the driver of CUDA 13"));
}

TEST(OlderCupti, IsBlamedForARunWithNoStallSample) {
  Pairing run(kCupti126, 13000);
  run.generated.run.mode = "stalls";
  run.app.write(format::Skip{{}, "stalls", "no-samples", "it ended before a sample was taken"});
  EXPECT_THAT(run.blame(), HasSubstr("no stall samples"));
}

TEST(OlderCupti, IsNotBlamedUnderItsOwnDriver) {
  for (const auto& [cupti, driver] : {std::pair(kCupti126, 12060U), std::pair(kCupti130, 13000U)}) {
    Pairing run(cupti, driver);
    run.app.write(kSawNoKernel);
    EXPECT_EQ(run.blame(), "");
  }
}

TEST(OlderCupti, IsNotBlamedForAnotherCause) {
  Pairing run(kCupti126, 13000);
  run.app.write(format::Skip{{}, "counters", "failed", "an earlier kernel had faulted"});
  EXPECT_EQ(run.blame(), "");
}

TEST(OlderCupti, IsNotBlamedIfAnyKernelGotCounters) {
  Pairing run(kCupti126, 13000);
  run.app.write(kSawNoKernel);
  run.app.write(format::CounterMeasurement{.key = key_of(run.first),
                                           .counters = {{format::kCounterInstructions, 5}}});
  EXPECT_EQ(run.blame(), "");
}

TEST(OlderCupti, IsNotBlamedIfAnyKernelGotStallSamples) {
  Pairing run(kCupti126, 13000);
  run.generated.run.mode = "stalls";
  run.app.record(
      format::StallRecord{run.first.id, run.first.name, 0, 0, 0, run.app.text("wait"), 9});
  run.app.write(format::StallMeasurement{key_of(run.first), 0, run.first.id, 1});
  run.app.write(format::StallMeasurement{key_of(run.second), 0, run.second.id, 0});
  EXPECT_EQ(run.blame(), "");
}

}  // namespace
}  // namespace gprof::testing::older_cupti_test
