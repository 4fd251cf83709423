// Power, clocks and throttling, from made-up readings.
#include <gmock/gmock.h>

#include <functional>

#include "analyzer/job/job.h"
#include "analyzer/present/step_wording.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using Reading = format::GpuStateRecord;

struct MeteredRun {
  std::uint64_t tenths = 30;    // of a second; each has a reading
  std::uint64_t launches = 10;  // in each
  std::uint64_t kernel = 8'000'000;
  std::function<void(Reading&, std::uint64_t tenth)> change = [](Reading&, std::uint64_t) {};
};

// At 400 W and the highest clock, which is 2,000 MHz, after a second of start-up at 70 W.
std::string write_metered_run(GeneratedTrace& trace, const MeteredRun& run) {
  constexpr std::uint64_t kTenth = 100'000'000;
  format::DeviceInfo device = hopper();
  device.clock_khz = 2'000'000;
  GeneratedProcess& app = trace.process({.pid = 41, .host = "here", .name = "app"}, device);
  const format::LaunchShape shape = app.shape("gemm");
  std::vector<Reading> readings;
  std::uint64_t millijoules = 5'000'000;
  for (std::uint64_t tenth = 0; tenth < 10 + run.tenths; ++tenth) {
    const bool works = tenth >= 10;
    Reading& reading = readings.emplace_back(
        Reading{.time = kEpoch + tenth * kTenth,
                .energy_mj = millijoules,
                .sm_clock_mhz = static_cast<std::uint16_t>(works ? 2000 : 345),
                .known = Reading::kEnergy | Reading::kSmClock | Reading::kReasons});
    millijoules += works ? 40'000 : 7000;
    if (!works) continue;
    run.change(reading, tenth - 10);
    for (std::uint64_t time = tenth * kTenth; time < (tenth + 1) * kTenth;
         time += kTenth / run.launches)
      app.launch(shape, time, time + run.kernel);
  }
  app.write_from_outside(readings);
  return trace.finish((10 + run.tenths) * kTenth);
}

analyzer::Analysis analysis_of_metered(const MeteredRun& run) {
  GeneratedTrace trace;
  return analyzer::analyze_job(write_metered_run(trace, run)).analysis;
}

MeteredRun held_at(std::uint16_t megahertz, std::uint32_t reasons, std::uint64_t from = 0) {
  return {.change = [=](Reading& reading, std::uint64_t tenth) {
    if (tenth >= from)
      std::tie(reading.sm_clock_mhz, reading.reasons) = std::pair(megahertz, reasons);
  }};
}

std::optional<analyzer::Finding> throttling_in(const MeteredRun& run) {
  const std::vector<analyzer::Finding> findings = analysis_of_metered(run).findings;
  const auto found = std::ranges::find(findings, "throttling", &analyzer::Finding::rule);
  return found != findings.end() ? std::optional(*found) : std::nullopt;
}

TEST(GpuState, AStepsEnergyLeavesOutTheStartUp) {
  const analyzer::Analysis analysis = analysis_of_metered({});
  EXPECT_DOUBLE_EQ(*analysis.times.gpus.front().condition.watts, 400);
  EXPECT_DOUBLE_EQ(*analysis.times.gpus.front().condition.sm_clock_mhz, 2000);
  EXPECT_NEAR(*analyzer::joules_a_step(analysis), 4, 0.01);
}

TEST(GpuState, AFewReadingsGiveNoFigure) {
  const analyzer::GpuCondition condition =
      analysis_of_metered({.tenths = 4}).times.gpus.front().condition;
  EXPECT_FALSE(condition.watts || condition.sm_clock_mhz || condition.judged_busy);
}

TEST(GpuState, HeatIsAWarningAndAPowerCapANote) {
  const auto hot = throttling_in(held_at(1000, Reading::kSoftwareThermal | Reading::kPowerCap));
  ASSERT_TRUE(hot);
  EXPECT_EQ(hot->severity, analyzer::Severity::kWarning);
  // Half of the work between the 30 readings.
  EXPECT_EQ(hot->time_at_stake, 29 * 80'000'000LL / 2);
  EXPECT_EQ(throttling_in(held_at(1000, Reading::kHardwareSlowdown | Reading::kPowerBrake))->title,
            "the GPU is throttled by its power supply");
  EXPECT_EQ(throttling_in(held_at(1500, Reading::kPowerCap))->severity, analyzer::Severity::kNote);
}

TEST(GpuState, WhatCostsNextToNothingOrWasChosenIsNoFinding) {
  constexpr std::uint32_t kApplicationClocks = 0x2;
  EXPECT_FALSE(throttling_in(held_at(1985, Reading::kPowerCap)));
  EXPECT_FALSE(throttling_in(held_at(1500, Reading::kHardwareThermal, 29)));
  EXPECT_FALSE(throttling_in(held_at(1000, kApplicationClocks)));
}

TEST(GpuState, CheckBlamesTheCodeOnlyBeyondWhatTheClockExplains) {
  const auto check = [](std::uint16_t megahertz, std::uint64_t kernel) {
    GeneratedTrace before;
    GeneratedTrace after;
    MeteredRun later = held_at(megahertz, Reading::kPowerCap);
    later.kernel = kernel;
    return run_analyzer({"check", write_metered_run(before, {.kernel = 4'000'000}),
                         write_metered_run(after, later)});
  };
  const ProgramResult excused = check(1600, 5'000'000);
  EXPECT_EQ(excused.exit_code, 0) << excused.out;
  EXPECT_THAT(excused.out, ::testing::HasSubstr("2000 MHz before and 1600 MHz after"));
  EXPECT_EQ(check(2000, 5'000'000).exit_code, 1);
  EXPECT_EQ(check(1600, 5'500'000).exit_code, 1);
}

TEST(GpuState, ASlowerClockDoesNotExcuseTheHost) {
  GeneratedTrace before;
  GeneratedTrace after;
  MeteredRun later = held_at(1000, Reading::kSoftwareThermal);
  later.launches = 5;
  later.tenths = 60;
  const ProgramResult result =
      run_analyzer({"check", write_metered_run(before, {}), write_metered_run(after, later)});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, ::testing::HasSubstr("from first GPU work to last"));
}

}  // namespace
}  // namespace gprof::testing
