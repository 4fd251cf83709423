// Made-up programs whose loops are known, and what is found of them.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "analyzer/job/job.h"
#include "analyzer/model/stretch.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using analyzer::Steps;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Lays GPU work end to end. Times are in microseconds.
class Program {
 public:
  explicit Program(GeneratedProcess& process) : app(process) {}

  const format::LaunchShape& shape(const std::string& name, std::uint32_t grid = 1024,
                                   std::uint32_t block = 256) {
    const auto [entry, added] = shapes_.try_emplace({name, grid, block});
    if (added) entry->second = app.shape(name, {.grid = {grid, 1, 1}, .block = {block, 1, 1}});
    return entry->second;
  }

  Program& run(const std::string& name, std::uint64_t time = 10, std::uint32_t grid = 1024,
               std::uint32_t block = 256) {
    app.launch(shape(name, grid, block), now, now + time * 1000);
    return idle(time);
  }

  Program& copy(format::CopyKind kind = format::CopyKind::kDtoH, std::uint64_t time = 10) {
    app.copy(now, now + time * 1000, {.bytes = 4, .kind = kind});
    return idle(time);
  }

  Program& idle(std::uint64_t time) {
    now += time * 1000;
    return *this;
  }

  // 380 us.
  Program& forward(std::uint32_t batch = 1024) {
    run("embed", 10, batch);
    for (int layer = 0; layer < 12; ++layer)
      run("norm", 10, batch).run("attend", 10, batch).run("mlp", 10, batch);
    return run("head", 10, batch);
  }

  // 500 us.
  Program& backward() {
    run("loss").run("head_grad");
    for (int layer = 0; layer < 12; ++layer) run("mlp_grad", 20).run("attend_grad", 20);
    return *this;
  }

  // 900 us.
  Program& train() { return forward().backward().run("adam", 20); }

  // The block of 128 is the fastest.
  Program& autotune(int trials) {
    for (const std::uint32_t block : {32, 128, 512}) {
      for (int trial = 0; trial < trials; ++trial)
        run("flush").run("tuned", block == 128 ? 100 : 300, 1024, block);
    }
    return *this;
  }

  GeneratedProcess& app;
  std::uint64_t now = 1'000'000;

 private:
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, format::LaunchShape> shapes_;
};

using Script = std::function<void(Program&)>;

std::string record(GeneratedTrace& trace, const Script& script) {
  Program program(trace.process());
  script(program);
  return trace.finish(program.now);
}

analyzer::Analysis analysis_of(const Script& script) {
  GeneratedTrace trace;
  return analyzer::analyze_job(record(trace, script)).analysis;
}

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

int check(const std::function<void(Program&, bool later)>& script,
          std::vector<std::string> options = {}) {
  std::array<GeneratedTrace, 2> traces;
  options.insert(options.begin(), "check");
  for (const bool later : {false, true})
    options.push_back(record(traces[later], [&](Program& run) { script(run, later); }));
  return run_analyzer(options).exit_code;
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

TEST(Stretch, HasNoMeasurementOfArgumentsThatRanOnlyOutsideIt) {
  analyzer::Trace trace;
  trace.duration = 100;
  for (const analyzer::Index config : {0, 1}) {
    trace.configs.emplace_back().launch.arguments = config + 1;
    trace.stall_samples.emplace_back().launch.config = config;
    analyzer::GpuOp& launch = trace.ops.emplace_back();
    launch.span = {50 * config, 50 * config + 10};
    launch.kind = analyzer::OpKind::kKernel;
    launch.detail = config;
  }
  analyzer::keep_stretch(trace, {40, 100});
  ASSERT_EQ(trace.stall_samples.size(), 1);
  EXPECT_EQ(trace.stall_samples[0].launch.config, 1);
}

TEST(Stretch, HasOnlyWhatBeganInIt) {
  GeneratedTrace trace;
  const std::string path = record(trace, [](Program& run) {
    for (int step = 0; step < 100; ++step) run.run("early", 400).idle(600);
    for (int step = 0; step < 100; ++step) run.run("late", 900).idle(100);
  });
  const auto json = nlohmann::json::parse(
      run_analyzer({"report", "--json", "--from", "0.011", "--to", "0.051", path}).out);
  ASSERT_EQ(json["kernels"].size(), 1);
  EXPECT_EQ(json["kernels"][0]["launches"], 40);
  EXPECT_EQ(json["time"]["run_ns"], 40'000'000);
  EXPECT_EQ(json["time"]["busy_ns"], 16'000'000);
  EXPECT_EQ(json["steps"]["count"], 40);
  EXPECT_THAT(run_analyzer({"report", "--from", "9", path}).err,
              HasSubstr("the run, which lasts 201 ms"));
  EXPECT_THAT(run_analyzer({"report", "--from", "0.1", "--to", "0.1", path}).err,
              HasSubstr("--to must be later"));
  EXPECT_EQ(run_analyzer({"report", "--from", "nan", path}).exit_code, 2);

  const auto late =
      nlohmann::json::parse(run_analyzer({"report", "--json", "--kernel", "^la", path}).out);
  ASSERT_EQ(late["kernels"].size(), 1);
  EXPECT_THAT(late["kernels"][0]["share"].get<double>(), DoubleNear(9.0 / 13, 1e-9));
}

}  // namespace
}  // namespace gprof::testing
