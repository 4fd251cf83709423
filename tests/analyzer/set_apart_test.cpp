// Start-up, warm-up and autotuning, which findings and checks leave out.
#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <nlohmann/json.hpp>

#include "tests/analyzer/scripted_program.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing::scripted {
namespace {

using ::testing::IsEmpty;
using ::testing::Pair;

TEST(SetApart, ARejectedConfigurationHasNoVerdictOrFindingButKeepsItsTime) {
  const analyzer::Analysis analysis = analysis_of([](Program& run) {
    run.autotune(50);
    for (int step = 0; step < 20; ++step) run.run("tuned", 100, 1024, 128);
    run.app.measure(run.shape("tuned", 1024, 32), Code().line(5).load(32, 4));
  });
  const analyzer::KernelStats& kernel = analysis.kernels.front();
  EXPECT_EQ(kernel.timing.launches, 170);
  EXPECT_EQ(kernel.timing.total, 37'000'000);
  EXPECT_EQ(kernel.judged.total, 2'000'000);
  EXPECT_EQ(kernel.main_shape().timing.launches, 70);
  EXPECT_EQ(std::ranges::count(kernel.shapes, true, &analyzer::ShapeStats::is_rejected), 2);
  EXPECT_THAT(analysis.findings, IsEmpty());
  EXPECT_EQ(analysis.steps.count, 20);
}

TEST(SetApart, StreamsThatTakeTurnsWithTheirOwnBlocksAreNoAutotuner) {
  const auto time_of_trials = [](bool on_own_streams) {
    return analysis_of([&](Program& run) {
             for (const std::uint32_t block : {32, 64, 128, 32}) {
               for (int launch = 0; launch < 50; ++launch, run.idle(10)) {
                 run.app.launch(run.shape("add", 1024, block), run.now, run.now + 10'000,
                                {.stream = on_own_streams ? block : 7});
               }
             }
           })
        .steps.autotuning;
  };
  EXPECT_EQ(time_of_trials(false), 150 * 10'000);
  EXPECT_EQ(time_of_trials(true), 0);
}

TEST(SetApart, TheLastConfigurationTriedMayWin) {
  const analyzer::Analysis analysis = analysis_of([](Program& run) {
    for (const std::uint32_t code : {1, 2, 3}) {
      const format::LaunchShape shape = run.app.shape("tuned", {.code = code});
      for (int launch = 0; launch < (code == 3 ? 50 : 30); ++launch) {
        if (launch < 30) run.run("flush");
        run.app.launch(shape, run.now, run.now + (4 - code) * 100'000);
        run.idle(300);
      }
    }
  });
  EXPECT_EQ(analysis.kernel_time, 30 * (300'000 + 200'000 + 3 * 10'000) + 50 * 100'000);
  EXPECT_EQ(analysis.steps.count, 20);
  EXPECT_EQ(analysis.steps.median, 300'000);
  for (const analyzer::KernelStats& kernel : analysis.kernels) {
    if (kernel.timing.median == 10'000) continue;
    EXPECT_EQ(kernel.judged.launches, kernel.timing.median == 100'000 ? 20 : 0);
  }
}

TEST(SetApart, AKernelBeforeTheLoopIsJudgedOnlyIfItTakesMuchTime) {
  for (const std::uint64_t time : {300, 9000}) {
    const analyzer::Analysis analysis = analysis_of([&](Program& run) {
      run.run("prepare", time);
      for (int step = 0; step < 20; ++step) run.train();
      run.app.measure(run.shape("prepare"), Code().line(5).load(32, 4));
    });
    EXPECT_EQ(std::ranges::count(analysis.findings, "uncoalesced-global", &analyzer::Finding::rule),
              time == 9000);
  }
}

using TwoRuns = std::function<void(Program&, bool later)>;

ProgramResult checked(const TwoRuns& script, std::vector<std::string> options) {
  std::array<GeneratedTrace, 2> traces;
  options.insert(options.begin(), "check");
  for (const bool later : {false, true})
    options.push_back(record(traces[later], [&](Program& run) { script(run, later); }));
  return run_analyzer(options);
}

int check(const TwoRuns& script, std::vector<std::string> options = {}) {
  return checked(script, std::move(options)).exit_code;
}

// One of the run's figures, in the earlier run and in the later.
std::pair<double, double> figure_of(const TwoRuns& script, const std::string& figure) {
  const auto json = nlohmann::json::parse(checked(script, {"--json"}).out);
  for (const auto& total : json["totals"]) {
    if (total["figure"] == figure) return {total["before"], total["after"]};
  }
  throw std::out_of_range(figure);
}

TEST(SetApart, CheckPassesLongerAutotuningAndWarmUp) {
  EXPECT_EQ(
      check([](Program& run, bool later) {
        run.run("init", later ? 200 : 20).autotune(later ? 90 : 10);
        for (int step = 0; step < 15; ++step)
          run.run("tuned", 100, 1024, 128).train().idle(step < (later ? 3 : 1) ? 400'000 : 100);
      }),
      0);
  EXPECT_EQ(check([](Program& run, bool later) {
              for (int step = 0; step < 15; ++step)
                run.train().idle(step < (later ? 1 : 3) ? 400'000 : 100);
            }),
            0);
}

TEST(SetApart, ALongerWarmUpMakesNothingElseLarger) {
  for (const bool longer : {false, true}) {
    const TwoRuns script = [&](Program& run, bool later) {
      for (int step = 0; step < 15; ++step) {
        run.copy(format::CopyKind::kHtoD).train();
        if (step == 9) run.run("checkpoint", 500);
        run.idle(step < (later == longer ? 3 : 1) ? 400'000 : 100);
      }
      run.idle(20'000).run("evaluate", 2000).copy(format::CopyKind::kDtoH, 1000);
    };
    // Both are given 14 steps, of 910 us and a gap of 100.
    EXPECT_THAT(figure_of(script, "copy-time"), Pair(1'140'000, 1'140'000));
    EXPECT_THAT(figure_of(script, "busy-time"), Pair(16'240'000, 16'240'000));
    EXPECT_THAT(figure_of(script, "span"), Pair(37'640'000, 37'640'000));
    EXPECT_EQ(check(script), 0);
  }
}

TEST(SetApart, ALoggingStepMayFallInTheWarmUpOfOneRun) {
  for (const int every : {10, 100}) {
    for (const bool longer : {false, true}) {
      EXPECT_EQ(check([&](Program& run, bool later) {
                  for (int step = 0; step < 15; ++step) {
                    run.train();
                    if (step % every == 2) run.copy();
                    run.idle(step < (later == longer ? 3 : 1) ? 400'000 : 100);
                  }
                }),
                0)
          << every << ' ' << longer;
    }
  }
}

TEST(SetApart, ALongerWarmUpHidesNoFurtherCopies) {
  const TwoRuns script = [](Program& run, bool later) {
    for (int step = 0; step < 15; ++step) {
      for (int copy = 0; copy < (later ? 9 : 8); ++copy) run.copy(format::CopyKind::kHtoD, 1);
      run.train().idle(step < (later ? 3 : 1) ? 400'000 : 100);
    }
  };
  EXPECT_THAT(figure_of(script, "copy-time"), Pair(14 * 8000, 14 * 9000));
  EXPECT_EQ(check(script), 1);
}

TEST(SetApart, CheckFailsOnGrowthThatALongWarmUpWouldHide) {
  const auto after_warm_up = [](const Script& more) {
    return [more](Program& run, bool later) {
      run.autotune(400);
      for (int step = 0; step < 50; ++step) {
        run.run("tuned", 100, 1024, 128).train().idle(step == 0 ? 2'000'000 : 100);
        if (later) more(run);
      }
    };
  };
  EXPECT_EQ(check(after_warm_up([](Program& run) { run.run("added", 100); })), 1);
  EXPECT_EQ(check(after_warm_up([](Program& run) { run.idle(500); })), 1);
  EXPECT_EQ(check(after_warm_up([](Program& run) { run.idle(60); })), 0);
  EXPECT_EQ(check(after_warm_up([](Program& run) { run.idle(90); }), {"--max-step-time", "5%"}), 1);
}

TEST(SetApart, CheckFailsOnRealWorkBeforeTheSteps) {
  for (const char* kernel : {"prepare", "step"}) {
    EXPECT_EQ(check([&](Program& run, bool later) {
                run.run(kernel, later ? 50'000 : 100).run("other");
                for (int step = 0; step < 100; ++step) run.run("step", 100).run("other");
              }),
              1)
        << kernel;
  }
}

}  // namespace
}  // namespace gprof::testing::scripted
