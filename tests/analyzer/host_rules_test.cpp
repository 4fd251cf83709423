// The rules about the host, on generated runs.
#include <gmock/gmock.h>

#include "tests/analyzer/host_run.h"

namespace gprof::testing::host_run {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(HostRun, AWaitCostsOnlyTheIdleTimeAfterIt) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
  }
  EXPECT_EQ(judge_lines(), "") << "10 us of each 10 ms";
}

TEST_F(HostRun, WaitsForEachValueAreOneFindingAndNoSymptoms) {
  const format::LaunchShape norm = app.shape("norm");
  for (int round = 0; round < kSteps; ++round) {
    step();
    for (int value = 0; value < 50; ++value) {
      run(item, 2 * kUs, norm);
      wait(item);
      host += 30 * kUs;
    }
  }
  EXPECT_EQ(judge_lines(), "warning host-sync 20");
  EXPECT_EQ(top().time_at_stake, (50 * steady_gaps() + 49) * 40 * kUs);
  EXPECT_THAT(top().advice, HasSubstr("torch.stack"));
}

TEST_F(HostRun, WaitsAreJudgedWhereNothingRepeats) {
  for (int round = 0; round < 30; ++round) {
    run(forward, kMs, app.shape("kernel" + std::to_string(round)));
    wait(item);
    host += 50 * kUs;
  }
  EXPECT_EQ(judge_lines(), "note host-sync 20");
  EXPECT_EQ(top().time_at_stake, 29 * 60 * kUs);
}

TEST_F(HostRun, ALoaderStarvesTheGpuAndItsWorkersLineIsNamed) {
  const std::uint32_t preprocess = app.stack({{"__getitem__", kScript, 3}});
  for (int round = 0; round < kSteps; ++round) {
    app.sample(host, host + 6 * kMs, preprocess, HostState::kRunning, kOtherThread, /*child=*/77);
    spend(loader, 6 * kMs, HostState::kWaitsForPeer);
    step();
    wait(item);
  }
  EXPECT_EQ(judge_lines(), "warning starved-by-host 8") << "running ahead makes no loader faster";
  EXPECT_EQ(top().time_at_stake, steady_gaps() * (6 * kMs + 5 * kUs));
  EXPECT_EQ(top().related.at(0).line, 3);
  EXPECT_THAT(top().advice, HasSubstr("num_workers"));
}

TEST_F(HostRun, HostCodeThatTheGpusWorkHidesIsClean) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    spend(at(21), 6 * kMs);
  }
  EXPECT_EQ(judge_lines(), "");
}

TEST_F(HostRun, SlowCodeAfterAWaitIsOneFindingOverItsLines) {
  const std::uint32_t head = at(21, {{"detokenize", kScript, 50}});
  const std::uint32_t body = at(21, {{"detokenize", kScript, 51}});
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    spend(head, kMs);
    spend(body, 2 * kMs);
  }
  EXPECT_EQ(judge_lines(), "warning starved-by-host 51; note host-sync 20");
  EXPECT_EQ(top().time_at_stake, steady_gaps() * (3 * kMs + 5 * kUs));
}

TEST_F(HostRun, CodeThatFewSamplesFindGetsItsWholeTime) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    // The samples between two of these find the wait each time, and are stored as one.
    if (round % 8 == 0) {
      app.sample(host + kMs, host + kMs, at(21));
      app.sample(host + 5 * kMs, host + 100 * kMs, item);
    }
    host += 3 * kMs;
  }
  EXPECT_EQ(judge_lines(), "warning starved-by-host 21; note host-sync 20");
  EXPECT_EQ(top().time_at_stake, steady_gaps() * (3 * kMs + 5 * kUs));
}

TEST_F(HostRun, ACheckpointIsASlowStepAndCollectionsAreAnother) {
  const std::uint32_t save = at(30, {in_torch("serialization.py", "save")});
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    if (round % 10 == 5) spend(at(21), 30 * kMs, HostState::kCollecting);
    for (int tensor = 0; tensor < 8 && round == 23; ++tensor) {
      copy(save, /*up=*/false);
      spend(save, 10 * kMs, HostState::kWaitsForFile);
    }
  }
  EXPECT_EQ(judge_lines(), "warning slow-step 21; warning slow-step 30");
  EXPECT_THAT(top().title, HasSubstr("garbage collection"));
  EXPECT_EQ(loaded.analysis.findings[1].time_at_stake, 8 * (2 + 10) * kMs + 5 * kUs);
}

TEST_F(HostRun, AFaultThatCostsMoreThanAWarningIsOneAndComesFirst) {
  const format::LaunchShape lone = app.shape("lone", {.grid = {1, 1, 1}, .block = {32, 1, 1}});
  for (int round = 0; round < kSteps; ++round) {
    step();
    run(at(14), 200 * kUs, lone);
    wait(item);
    if (round % 20 == 5) spend(at(21), 10 * kMs, HostState::kCollecting);
  }
  EXPECT_EQ(judge_lines(), "warning slow-step 21; warning too-few-blocks 14") << "20 ms and 8 ms";
}

TEST_F(HostRun, ByItselfSuchAFaultIsANote) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    if (round % 20 == 5) spend(at(21), 10 * kMs, HostState::kCollecting);
  }
  EXPECT_EQ(judge_lines(), "note slow-step 21");
}

TEST_F(HostRun, OneLongPauseHidesNoFaultOfEveryStep) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    host += 500 * kUs;
    if (round == 23) spend(at(30), 10'000 * kMs, HostState::kWaitsForFile);
  }
  EXPECT_EQ(judge_lines(), "warning slow-step 30; note host-sync 20");
}

TEST_F(HostRun, HostCodeBeforeWorkOfAnotherSizeIsNoSlowStep) {
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    if (round == 9) spend(at(30), 100 * kMs);
    if (round != 19) continue;
    spend(at(40), 100 * kMs);
    first = app.shape("first", {.grid = {9000, 1, 1}});
  }
  EXPECT_EQ(judge_lines(), "note slow-step 30");
}

TEST_F(HostRun, ALaunchBoundRecurrentLayerIsNotSentToTorchCompile) {
  const std::uint32_t lstm = at(10, {torch_operator("aten::lstm")});
  for (int round = 0; round < kSteps; ++round) {
    for (int element = 0; element < 35; ++element) run(lstm, 2 * kUs, first);
    host += 300 * kUs;
    run(update, 2 * kUs, second);
  }
  EXPECT_EQ(judge_lines(), "warning launch-bound 10");
  EXPECT_THAT(top().advice, Not(HasSubstr("reduce-overhead")));
  EXPECT_GT(top().time_at_stake, (kSteps - 1) * (300 + 35 * 8) * kUs) << "a graph saves both";
}

TEST_F(HostRun, ASlowStepThatIsSpreadOverLinesIsAtTheirCaller) {
  const std::uint32_t caller = at(30);
  for (int round = 0; round < kSteps; ++round) {
    step();
    wait(item);
    for (std::uint32_t line = 50; line < 55 && round == 20; ++line)
      spend(app.stack({{"evaluate", kScript, line}}, caller), 10 * kMs);
  }
  judge_lines();
  EXPECT_EQ(loaded.analysis.steps.slow.at(0).host.value().line, 30);
}

TEST_F(HostRun, AWaitForAnUploadIsToldToPinAndNotToReadLessOften) {
  const std::uint32_t upload = at(9, {torch_operator("aten::to")});
  for (int round = 0; round < kSteps; ++round) {
    const std::uint32_t correlation = call(upload, "cuMemcpyAsync");
    gpu = std::max(gpu, host) + 2 * kUs;
    app.copy(gpu - 2 * kUs, gpu,
             {.correlation = correlation, .bytes = 8, .kind = format::CopyKind::kHtoD});
    wait(upload);
    host += 500 * kUs;
    step();
  }
  EXPECT_EQ(judge_lines(), "note host-sync 9");
  EXPECT_THAT(top().advice, HasSubstr("pin_memory=True"));
}

TEST_F(HostRun, BuildingAModelIsNotLaunchBound) {
  const format::LaunchShape fill = app.shape("fill");
  for (int tensor = 0; tensor < 100; ++tensor) {
    run(at(6, {in_torch("nn/init.py", "zeros_")}), 2 * kUs, fill);
    host += 50 * kUs;
  }
  step();
  EXPECT_EQ(judge_lines(), "");
}

TEST_F(HostRun, PageableCopiesAreExplainedInPyTorchsWords) {
  const std::uint32_t upload = at(9, {torch_operator("aten::to")});
  for (int round = 0; round < kSteps; ++round) {
    copy(upload, /*up=*/true);
    step();
  }
  for (int check = 0; check < 5; ++check) copy(at(40), /*up=*/false);
  EXPECT_EQ(judge_lines(), "warning pageable-copies 9");
  EXPECT_THAT(top().advice, HasSubstr("pin_memory=True"));
  EXPECT_THAT(top().advice, Not(HasSubstr("cudaMallocHost")));
  EXPECT_TRUE(top().related.empty()) << "the checks are not in the loop";
}

class CapturedRun : public HostRun {
 protected:
  // The lines that captured a graph of `first` then launch that kernel one by one.
  void run_graph_and_then(const format::LaunchShape& eager_kernel) {
    constexpr std::uint32_t kNodes = 10;
    std::vector<std::uint32_t> eager;
    for (std::uint32_t node = 1; node <= kNodes; ++node) {
      app.record(format::NodeStackRecord{1, node, at(5, {{"model", kScript, 60 + node}})});
      eager.push_back(at(15, {{"model", kScript, 60 + node}}));
    }
    for (int round = 0; round < kSteps; ++round) {
      const std::uint32_t correlation = call(at(14), "cuGraphLaunch");
      for (std::uint32_t node = 1; node <= kNodes; ++node) {
        gpu = std::max(gpu, host) + 20 * kUs;
        app.launch(first, gpu - 20 * kUs, gpu,
                   {.correlation = correlation, .graph = 1, .graph_node = node});
      }
    }
    host = gpu;
    for (int round = 0; round < 5; ++round) {
      for (const std::uint32_t frame : eager) {
        run(frame, 20 * kUs, eager_kernel);
        host += 90 * kUs;
      }
    }
  }
};

TEST_F(CapturedRun, OtherKernelsFromTheSameLinesMissNoGraph) {
  run_graph_and_then(second);
  EXPECT_THAT(judge_lines(), Not(HasSubstr("eager-fallback")));
}

TEST_F(CapturedRun, CodeThatMissesItsGraphIsBlamedWhereItIsCalled) {
  run_graph_and_then(first);
  EXPECT_EQ(judge_lines(), "warning eager-fallback 15");
  EXPECT_EQ(top().time_at_stake, (10 + 49 * 80) * kUs);
}

class CompiledRun : public HostRun {
 protected:
  void compile_and_run(int calls) {
    const StackEntry enter = in_torch("_dynamo/eval_frame.py", "compile_wrapper");
    wait(item);
    spend(at(10, {enter, in_torch("_dynamo/convert_frame.py", "_compile")}), 500 * kMs);
    const std::uint32_t compiled =
        at(10, {enter, {"block", kScript, 70}, in_torch("_inductor/output_code.py", "__call__")});
    for (int round = 0; round < calls; ++round) {
      run(compiled, kMs, first);
      run(update, kMs, second);
    }
  }
};

TEST_F(CompiledRun, CompilingAgainIsBlamedOnTheCall) {
  run(update, kMs, second);
  compile_and_run(20);
  compile_and_run(20);
  EXPECT_EQ(judge_lines(), "warning eager-fallback 10");
  EXPECT_EQ(top().time_at_stake, 500 * kMs + 5 * kUs);
  EXPECT_EQ(top().related.at(0).line, 12);
}

TEST_F(CompiledRun, CompilingInTheFirstTwoCallsIsWarmingUp) {
  run(update, kMs, second);
  compile_and_run(1);
  compile_and_run(40);
  EXPECT_EQ(judge_lines(), "");
}

}  // namespace
}  // namespace gprof::testing::host_run
