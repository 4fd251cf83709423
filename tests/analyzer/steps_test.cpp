// The steps that are found in made-up programs.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/analyzer/scripted_program.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing::scripted {
namespace {

using analyzer::Steps;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Steps steps_of(int count, const std::function<void(Program&, int)>& step) {
  return analysis_of([&](Program& program) {
           for (int number = 0; number < count; ++number) step(program, number);
         })
      .steps;
}

std::vector<std::uint64_t> slow_numbers(const Steps& steps) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(steps.slow.size());
  for (const analyzer::SlowStep& step : steps.slow) numbers.push_back(step.number);
  return numbers;
}

TEST(Steps, AreThoseOfTrainingAndNotItsLayers) {
  for (const int count : {2, 3, 40}) {
    const Steps steps = steps_of(count, [](Program& run, int) { run.train().idle(100); });
    EXPECT_EQ(steps.count, count);
    EXPECT_EQ(steps.median, 1'000'000);
    EXPECT_THAT(steps.busy_share, DoubleNear(0.9, 1e-9));
    EXPECT_EQ(steps.launches, 38 + 26 + 1);
  }
}

TEST(Steps, AreNotTheLayersOfTheOnlyStep) {
  EXPECT_THAT(steps_of(1, [](Program& run, int) { run.train(); }).loops, IsEmpty());
}

TEST(Steps, AreNotTheLayersOfOneForwardPass) {
  const auto turns_before = [](const Script& what_follows) {
    return steps_of(1, [&](Program& run, int) {
      run.run("embed");
      for (int launch = 0; launch < 12 * 8; ++launch) run.run("part" + std::to_string(launch % 8));
      what_follows(run);
    });
  };
  EXPECT_THAT(turns_before([](Program& run) { run.run("head").copy(); }).loops, IsEmpty());
  EXPECT_EQ(turns_before([](Program& run) { run.copy().run("check"); }).count, 12);
}

TEST(Steps, AreNotTheUpdatesOfEachWeightInTheOnlyStep) {
  const Steps steps = steps_of(1, [](Program& run, int) {
    for (int kernel = 0; kernel < 40; ++kernel) run.run("layer" + std::to_string(kernel), 100);
    for (int weight = 0; weight < 50; ++weight) run.run("scale").run("add");
    run.run("zero");
  });
  EXPECT_THAT(steps.loops, IsEmpty());
}

TEST(Steps, AreThoseOfInferenceAndNotItsLayers) {
  for (const int count : {4, 100})
    EXPECT_EQ(steps_of(count, [](Program& run, int) { run.forward(); }).count, count);
}

TEST(Steps, AreNotEpochs) {
  const Steps steps = steps_of(60, [](Program& run, int step) {
    if (step % 10 == 0) run.run("shuffle");
    run.train();
    for (int batch = 0; step % 10 == 9 && batch < 15; ++batch) run.forward().run("accuracy").copy();
  });
  EXPECT_EQ(steps.count, 60);
  EXPECT_EQ(steps.median, 900'000);
  EXPECT_EQ(steps.slow_count, 5);  // the last evaluation follows the loop
}

TEST(Steps, AreNotTheIntervalsOfLogging) {
  for (const int phase : {0, 9}) {
    const Steps steps = steps_of(200, [&](Program& run, int step) {
      run.run("push").run("move").run("collide");
      if (step % 10 == phase) run.run("energy").copy();
    });
    EXPECT_EQ(steps.count, 200);
    EXPECT_EQ(steps.median, 30'000);
  }
}

TEST(Steps, HoldAllTheirMicroBatches) {
  for (const char* update : {"adam", "apply"}) {
    const Steps steps = steps_of(80, [&](Program& run, int batch) {
      run.copy(format::CopyKind::kHtoD).forward().backward();
      if (batch % 4 == 3) run.run(update, 40);
    });
    EXPECT_EQ(steps.count, 20) << update;
    EXPECT_EQ(steps.median, 3'600'000);
  }
}

TEST(Steps, NeedNoKernelThatRunsOnlyOnce) {
  const Steps steps = steps_of(64, [](Program& run, int batch) {
    run.copy(format::CopyKind::kHtoD).forward().backward();
    for (int chunk = 0; batch % 16 == 15 && chunk < 5; ++chunk) run.run("multi_tensor_apply");
  });
  EXPECT_EQ(steps.count, 4);
}

TEST(Steps, EndWhereAnEvaluationBegins) {
  const Steps steps = steps_of(50, [](Program& run, int step) {
    step < 30 ? run.train() : run.forward().run("accuracy").copy();
  });
  EXPECT_EQ(steps.count, 30);
  EXPECT_EQ(steps.own, 30 * 900'000);
  ASSERT_EQ(steps.phases.size(), 1);
  EXPECT_EQ(steps.phases[0].count, 20);
}

TEST(Steps, AreNotTheExpertsOfALayer) {
  const Steps steps = steps_of(30, [](Program& run, int step) {
    run.run("embed");
    for (int layer = 0; layer < 6; ++layer) {
      run.run("attend").run("route").copy();
      for (int expert = 0; expert < 4 + (step + layer * layer) % 3; ++expert)
        run.run("gather").run("mlp").run("scatter");
    }
    run.run("head").copy();
  });
  EXPECT_EQ(steps.count, 30);
}

TEST(Steps, MayVaryInShape) {
  EXPECT_EQ(steps_of(70, [](Program& run, int step) { run.forward(100 + step % 7); }).count, 70);
  EXPECT_EQ(steps_of(70, [](Program& run, int step) { run.forward(step < 50 ? 8 : 4); }).count, 70);
  EXPECT_EQ(steps_of(70, [](Program& run, int step) { run.run("expand", 10, 1 + step); }).count,
            70);
}

TEST(Steps, HoldEveryPassOfOneKernel) {
  const Steps steps = steps_of(50, [](Program& run, int) {
    run.run("reduce", 100, 65536).run("reduce", 10, 256).run("reduce", 5, 1);
  });
  EXPECT_EQ(steps.count, 50);
  EXPECT_EQ(steps.median, 115'000);
}

TEST(Steps, GoByTheOrderOfLaunchingWhereStreamsOvertakeEachOther) {
  const Steps steps = steps_of(100, [](Program& run, int step) {
    for (const std::uint32_t stream : {1, 2}) {
      const std::uint64_t start =
          run.now + 2000 + ((stream == 1) == (step * step % 7 < 2) ? 1000 : 0);
      const std::uint32_t call =
          run.app.call("cuLaunchKernel", run.now + stream, run.now + stream + 1);
      run.app.launch(run.shape(stream == 1 ? "left" : "right"), start, start + 50'000,
                     {.correlation = call, .stream = stream});
    }
    run.idle(100);
  });
  EXPECT_EQ(steps.count, 100);
  EXPECT_NEAR(steps.median, 100'000, 1000);
}

TEST(Steps, GoOnWhenAGraphGivesWayToEagerWork) {
  const Steps steps = steps_of(60, [](Program& run, int step) {
    const std::uint32_t call = run.app.call("cuGraphLaunch", run.now - 2, run.now - 1);
    for (std::uint32_t node = 0; node < 40; ++node, run.idle(step < 55 ? 10 : 50)) {
      const format::KernelRecord in_graph{.correlation = call, .graph = 1, .graph_node = node};
      run.app.launch(run.shape(node % 2 == 0 ? "attend" : "mlp"), run.now, run.now + 10'000,
                     step < 55 ? in_graph : format::KernelRecord{});
    }
    run.run("sample").copy();
  });
  EXPECT_EQ(steps.count, 60);
  EXPECT_EQ(steps.median, 420'000);
  EXPECT_THAT(slow_numbers(steps), ElementsAre(55, 56, 57, 58, 59));
}

TEST(Steps, OfASweepAreSeveralLoopsAndNoneIsSlow) {
  const Steps steps = steps_of(120, [](Program& run, int launch) {
    run.run("scale", 100 << launch / 20, 1024 << launch / 20);
  });
  EXPECT_EQ(steps.count, 20);
  EXPECT_EQ(steps.median, 3'200'000);
  EXPECT_EQ(steps.phases.size(), 5);
  EXPECT_FALSE(steps.is_most_of_run);
  EXPECT_THAT(steps.slow, IsEmpty());
}

TEST(Steps, ThatAlternateAreNotSlow) {
  EXPECT_THAT(
      steps_of(40, [](Program& run, int step) { run.train().idle(step % 2 == 0 ? 100 : 5000); })
          .slow,
      IsEmpty());
}

TEST(Steps, AreNullIfNothingRepeats) {
  GeneratedTrace trace;
  const std::string path = record(trace, [](Program& run) {
    std::mt19937 random(1);
    for (int launch = 0; launch < 500; ++launch) run.run("kernel" + std::to_string(random() % 50));
  });
  EXPECT_TRUE(
      nlohmann::json::parse(run_analyzer({"report", "--json", path}).out).at("steps").is_null());
}

TEST(Steps, MakeTheHeadlineWithoutStartUpWarmUpOrPauses) {
  GeneratedTrace trace;
  const std::string path = record(trace, [](Program& run) {
    run.run("init").idle(498'990);
    for (int step = 0; step < 22; ++step) {
      run.train().idle(step < 2 ? 49'100 : 100);
      if (step == 9) run.run("validate", 4000);
      if (step != 15) continue;
      run.app.overhead(format::OverheadKind::kMeasuring, run.now, run.now + 70'000'000);
      run.idle(70'000);
    }
  });
  const auto steps = nlohmann::json::parse(run_analyzer({"report", "--json", path}).out)["steps"];
  EXPECT_EQ(steps["count"], 20);
  EXPECT_EQ(steps["median_ns"], 1'000'000);
  EXPECT_EQ(steps["start_up_ns"], 500'000'000);
  EXPECT_EQ(steps["warm_up_ns"], 100'000'000);
  ASSERT_EQ(steps["slow"].size(), 1);
  EXPECT_EQ(steps["slow"][0]["excess_ns"], 4'000'000);
  // Of 19 whole steps, 21.1 ms in 23 ms.
  EXPECT_THAT(
      run_analyzer({"report", "--summary", path}).out,
      StartsWith("A step takes 1.00 ms, with the GPU busy 92% of the time (20 steady steps).\n"
                 "Step 9 is slow, at 5.00 ms: more time in validate.\n"
                 "Set apart: 500 ms of start-up and 100 ms in 2 warm-up steps.\n"));
}

TEST(Steps, HaveDecilesOnlyIfThereAreEnoughOfThem) {
  const auto report = [](int count) {
    GeneratedTrace trace;
    const std::string path = record(trace, [&](Program& run) {
      for (int step = 1; step <= count; ++step) run.train().run("tail", step < count ? 100 : 200);
    });
    return run_analyzer({"report", path}).out;
  };
  EXPECT_THAT(report(3), HasSubstr("from 1.00 ms to 1.10 ms.\n"));
  EXPECT_THAT(report(20),
              HasSubstr("from 1.00 ms to 1.10 ms, and 80% of them 1.00 ms to 1.00 ms."));
}

TEST(Steps, BeginWithAFirstThatTriesManyKernels) {
  const Steps steps = steps_of(20, [](Program& run, int step) {
    run.run("cast");
    for (int trial = 0; step == 0 && trial < 100; ++trial)
      run.run("trial" + std::to_string(trial)).idle(990);
    run.train().idle(90);
  });
  EXPECT_EQ(steps.count, 19);
  EXPECT_EQ(steps.start_up, 1'000'000);
  EXPECT_EQ(steps.warm_up, 101'000'000);
}

TEST(Steps, OfRanksAreThoseOfOne) {
  GeneratedTrace trace;
  for (const int rank : {0, 1, 2}) {
    Program run(trace.process({.pid = 41U + rank, .host = "here", .name = "app", .rank = rank},
                              hopper("GPU-" + std::to_string(rank))));
    for (int step = 0; step < 30; ++step) run.train().idle(rank == 2 && step == 20 ? 9100 : 100);
  }
  const std::string path = trace.finish(50'000'000);
  const Steps steps = analyzer::analyze_job(path).analysis.steps;
  EXPECT_EQ(steps.count, 30);
  EXPECT_EQ(steps.median, 1'000'000);
  EXPECT_EQ(steps.loops.size(), 3);
  ASSERT_THAT(slow_numbers(steps), ElementsAre(20));
  EXPECT_EQ(steps.slow[0].process, 2);

  const analyzer::Job part = analyzer::analyze_job(path, {}, {{6'000'000, 16'000'000}});
  EXPECT_EQ(part.analysis.steps.count, 10);
  EXPECT_EQ(part.analysis.counts.gpu_ops, 3 * 10 * 65);
  EXPECT_EQ(part.analysis.times.run, 10'000'000);
  EXPECT_EQ(with_events(part, {1}).ops.size(), 10 * 65);
}

}  // namespace
}  // namespace gprof::testing::scripted
