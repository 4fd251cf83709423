// What a watched job's windows can tell, and what they must not seem to.
#include <gmock/gmock.h>

#include "analyzer/job/job.h"
#include "analyzer/text/units.h"
#include "tests/analyzer/generated_watch.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using analyzer::WindowChange;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::uint64_t kMs = 1'000'000;

class Windows : public ::testing::Test {
 protected:
  Windows() { trace.run.mode = format::kModeWatch; }

  analyzer::History history_of(const std::vector<format::WindowSummary>& summaries) {
    trace.process();
    trace.from_launcher.assign(summaries.begin(), summaries.end());
    return trace.load(100 * kWindowPeriod).analysis.history;
  }

  GeneratedTrace trace;
};

TEST_F(Windows, TheReportSaysWhatItIsOfAndWhatChanged) {
  const std::string text = run_analyzer({"report", write_watched_run(trace, 100)}).out;
  for (const char* words :
       {"A step takes 10.0 ms, with the GPU busy 80% of the time",
        "All figures are of the windows that are kept whole: 2.00 s of a run of 3 h 31 min.",
        "; 16.0 ms in the slowest, at 6 min 21 s.", "3 h 29 min *", "--json lists 85 more"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
  EXPECT_THAT(text, ::testing::ContainsRegex("idle at train.py:30 +0 ns +6.00 ms"));
  EXPECT_THAT(text, ::testing::Not(HasSubstr("idle at train.py:20")));
}

TEST_F(Windows, ALoopWithinStepsThatAreTooLongForThemIsNotTheStep) {
  GeneratedProcess& app = trace.process();
  const format::LaunchShape tiny = app.shape("tiny");
  app.open_window(1, kWindowPeriod, kWindowPeriod + 200 * kMs);
  for (const std::uint64_t step : {kWindowPeriod + kMs, kWindowPeriod + 150 * kMs}) {
    for (std::uint64_t time = step; time < step + 250'000; time += 10'000)
      app.launch(tiny, time, time + 1000);
  }
  const analyzer::Steps steps = trace.load(2 * kWindowPeriod).analysis.steps;
  EXPECT_THAT(steps.loops, IsEmpty());
  EXPECT_THAT(steps.phases, ::testing::Not(IsEmpty()));
}

TEST_F(Windows, TheEndOfOneAndTheStartOfTheNextAreNoSlowStep) {
  GeneratedProcess& app = trace.process();
  const format::LaunchShape first = app.shape("first");
  const format::LaunchShape second = app.shape("second");
  // Each window begins with the second kernel of a step, and ends just before the next step.
  for (std::uint64_t number = 1; number <= 3; ++number) {
    const std::uint64_t start = number * kWindowPeriod;
    app.open_window(number, start, start + 209 * kMs);
    for (std::uint64_t step = 0; step <= 20; ++step) {
      const std::uint64_t time = start + 10 * step * kMs;
      if (step > 0) app.launch(first, time, time + kMs);
      app.launch(second, time + kMs, time + 8 * kMs);
    }
  }
  const analyzer::Steps steps = trace.load(4 * kWindowPeriod).analysis.steps;
  EXPECT_EQ(steps.median, 10 * kMs);
  EXPECT_EQ(steps.longest, 10 * kMs);
  EXPECT_THAT(steps.slow, IsEmpty());
  ASSERT_EQ(steps.loops.size(), 1U);
  for (const analyzer::Step& step : steps.loops.front().steps)
    EXPECT_LE(step.span.duration(), 10 * kMs);
}

TEST_F(Windows, AGpuThatIsStillAtEarlierWorkIsNotCalledIdle) {
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("gemm");
  // The host is 400 ms ahead.
  app.open_window(1, kWindowPeriod, kWindowPeriod + 1000 * kMs);
  for (std::uint64_t time = 400; time < 1400; time += 10)
    app.launch(shape, kWindowPeriod + time * kMs, kWindowPeriod + (time + 9) * kMs);
  const analyzer::RunTimes times = trace.load(2 * kWindowPeriod).analysis.times;
  EXPECT_EQ(times.busy, 900 * kMs);
  EXPECT_EQ(times.idle, 99 * kMs);
}

TEST_F(Windows, ASideStreamThatRunsAtOnceDoesNotShowTheGpuToBeFree) {
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("gemm");
  app.open_window(1, kWindowPeriod, kWindowPeriod + 1000 * kMs);
  for (std::uint64_t time = kWindowPeriod; time < kWindowPeriod + 1000 * kMs; time += 10 * kMs) {
    app.launch(shape, time + 400 * kMs, time + 410 * kMs,
               {.correlation = app.call("cuLaunchKernel", time, time + 10)});
    app.launch(shape, time + kMs, time + 2 * kMs, {.stream = 8});
  }
  EXPECT_EQ(trace.load(2 * kWindowPeriod).analysis.times.idle, 0);
}

TEST_F(Windows, AGpuThatWasSeenAtRestIsIdleFromThenOn) {
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("gemm");
  app.open_window(1, kWindowPeriod, kWindowPeriod + 1000 * kMs);
  app.write(format::GpuAtRest{kEpoch + kWindowPeriod + 200 * kMs});
  app.launch(shape, kWindowPeriod + 800 * kMs, kWindowPeriod + 900 * kMs);
  // This one may all have been the work from before it.
  app.open_window(2, 2 * kWindowPeriod, 2 * kWindowPeriod + 1000 * kMs);
  EXPECT_EQ(trace.load(3 * kWindowPeriod).analysis.times.idle, 700 * kMs);
}

TEST_F(Windows, AProcessThatLaunchesNothingOrHasNoWindowLeftAddsNoIdleTime) {
  trace.process({.pid = 1, .host = "here", .name = "parent"}).open_window(0, 0, kWindowPeriod);
  trace.process({.pid = 2, .host = "here", .name = "old", .watched = true});
  GeneratedProcess& app = trace.process();
  const format::LaunchShape shape = app.shape("gemm");
  app.open_window(0, 0, 1000 * kMs);
  app.launch(shape, 0, 900 * kMs);
  EXPECT_EQ(trace.load(2 * kWindowPeriod).analysis.times.idle, 100 * kMs);
}

TEST_F(Windows, ARangeOrAnAllocationThatAWindowCutsIsLeftOut) {
  using enum format::MarkerKind;
  GeneratedProcess& app = trace.process();
  app.text("cut");
  app.text("whole");
  for (std::uint64_t number = 1; number <= 2; ++number) {
    const std::uint64_t start = number * kWindowPeriod;
    app.open_window(number, start, start + 100 * kMs);
    app.marker(kPush, start + kMs, "whole");
    app.marker(kPop, start + 3 * kMs);
    app.marker(kPush, start + 5 * kMs, "cut");
    app.record(format::AllocationRecord{.time = kEpoch + start,
                                        .address = number << 20,
                                        .bytes = 1024,
                                        .memory = format::MemoryKind::kDevice});
  }
  const analyzer::Analysis analysis = trace.load(3 * kWindowPeriod).analysis;
  ASSERT_EQ(analysis.activity.ranges.size(), 1U);
  EXPECT_EQ(analysis.activity.ranges.front().total, 4 * kMs);
  EXPECT_EQ(analysis.activity.unclosed_ranges, 0U);
  EXPECT_EQ(analysis.times.gpus.front().peak_memory_bytes, std::nullopt);
}

TEST_F(Windows, TheFirstAndThoseOfAnotherLoopAreNotCompared) {
  std::vector<format::WindowSummary> summaries;
  for (std::uint64_t number = 0; number < 5; ++number) summaries.push_back(usual_window(7, number));
  summaries[0].step_ns *= 5;
  summaries[2].step_ns *= 3;
  summaries[2].step_launches = 40;
  summaries[4].step_ns += kMs / 4;
  const analyzer::History history = history_of(summaries);
  ASSERT_TRUE(history.contrast);
  EXPECT_EQ(history.contrast->slow, 4U);
  EXPECT_THAT(history.contrast->changes, IsEmpty());
}

TEST_F(Windows, ASlowerKernelIsNamedWithItsLine) {
  format::WindowSummary slow = usual_window(7, 2);
  slow.step_ns += 4 * kMs;
  for (std::uint64_t* sum : {&slow.recorded_ns, &slow.steps_ns, &slow.steps_busy_ns,
                             &slow.kernels[0].gpu_ns, &slow.lines[0].gpu_ns}) {
    *sum += 400 * kMs;
  }
  const std::vector<WindowChange> changes =
      history_of({usual_window(7, 1), slow}).contrast->changes;
  ASSERT_EQ(changes.size(), 4U);
  EXPECT_EQ(changes[0].growth, 4 * kMs);
  EXPECT_EQ(changes[1].growth, 0);
  EXPECT_EQ(std::tie(changes[2].kernel, changes[2].fast, changes[2].slow),
            std::tuple("gemm", 8 * kMs, 12 * kMs));
  EXPECT_EQ(changes[3].place->line, 10U);
}

TEST_F(Windows, WhatAFullSummaryLacksIsNotTakenForNothing) {
  format::WindowSummary fast = usual_window(7, 1);
  while (fast.lines.size() < analyzer::kCostsInASummary)
    fast.lines.push_back(
        {"other", "/src/other.py", static_cast<std::uint32_t>(fast.lines.size()), 0, 0, 50 * kMs});
  format::WindowSummary slow = usual_window(7, 2);
  slow.step_ns += 3 * kMs;
  slow.steps_ns += 300 * kMs;
  slow.lines.push_back({"load", "/src/train.py", 30, 0, 0, 300 * kMs});
  slow.lines.push_back({"log", "/src/train.py", 40, 0, 0, 50 * kMs});
  const std::vector<WindowChange> changes = history_of({fast, slow}).contrast->changes;
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ(changes[2].fast, std::nullopt);
  EXPECT_EQ(changes[2].growth, 5 * kMs / 2);
}

TEST_F(Windows, OfAJobsRanksTheOneThatIdlesMostIsShown) {
  std::vector<format::WindowSummary> summaries;
  for (int rank = 0; rank < 4; ++rank) {
    for (std::uint64_t number = 1; number <= 2; ++number) {
      format::WindowSummary& own = summaries.emplace_back(usual_window(1000 * (rank + 1), number));
      own.rank = rank;
      own.start += rank * kMs;
      if (rank == 2) own.steps_busy_ns /= 2;
    }
  }
  const analyzer::History history = history_of(summaries);
  ASSERT_EQ(history.windows.size(), 2U);
  EXPECT_EQ(history.windows[1].launches, 400U);
  EXPECT_EQ(history.windows[1].shown.rank, 2);
  EXPECT_EQ(history.windows[1].busy_share(), 0.4);
}

TEST(Ages, ReadAsOnAClock) {
  using analyzer::format_age;
  constexpr analyzer::Time kSecond = 1'000'000'000;
  EXPECT_EQ(format_age(4250 * kSecond / 1000), "4.2 s");
  EXPECT_EQ(format_age(725 * kSecond), "12 min 05 s");
  EXPECT_EQ(format_age(11'220 * kSecond), "3 h 07 min");
  EXPECT_EQ(format_age(192'600 * kSecond), "2 d 05 h 30 min");
}

}  // namespace
}  // namespace gprof::testing
