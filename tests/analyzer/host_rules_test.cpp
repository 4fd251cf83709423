// Idle time by cause and line, and the rules about the host, on generated runs.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analyzer/job/job.h"
#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::host_rules_test {
namespace {

using namespace analyzer;
using format::FrameKind;
using format::HostState;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kScript = "/home/me/train.py";
constexpr int kSteps = 40;
constexpr std::uint32_t kOtherThread = 101;

StackEntry in_torch(const std::string& file, const std::string& function) {
  return {function, "/venv/lib/python3.12/site-packages/torch/" + file, 7};
}

// A host that queues work, and a GPU that runs it in order. A call takes 5 us, and so does the code
// before it.
class HostRun : public ::testing::Test, public Scenario {
 protected:
  std::uint32_t at(std::uint32_t line, const std::vector<StackEntry>& inside = {}) {
    return app.stack(inside, app.stack({{"main", kScript, line}}));
  }

  std::uint32_t call(std::uint32_t frame, const char* name, std::uint32_t thread = kMainThread) {
    host += 10 * kUs;
    return app.call_from(frame, name, host - 5 * kUs, host, thread);
  }
  void run(std::uint32_t frame, std::uint64_t duration, const format::LaunchShape& shape,
           std::uint32_t thread = kMainThread) {
    const std::uint32_t correlation = call(frame, "cuLaunchKernel", thread);
    gpu = std::max(gpu, host) + duration;
    app.launch(shape, gpu - duration, gpu, {.correlation = correlation});
  }
  // Two kernels of 5 ms.
  void step() {
    run(forward, 5 * kMs, first);
    run(update, 5 * kMs, second);
  }
  void wait(std::uint32_t frame) {
    const std::uint64_t start = std::exchange(host, std::max(host, gpu));
    app.call_from(frame, "cuStreamSynchronize", start, host);
  }
  void spend(std::uint32_t frame, std::uint64_t duration, HostState state = HostState::kRunning) {
    app.sample(host, host + duration, frame, state);
    host += duration;
  }
  // 11 MB of pageable memory, in 2 ms.
  void copy(std::uint32_t frame, bool up) {
    const std::uint64_t start = std::exchange(host, std::max(host, gpu) + 2 * kMs);
    gpu = host;
    app.copy(gpu - 2 * kMs, gpu,
             {.correlation = app.call_from(frame, "cuMemcpyAsync", start, host),
              .bytes = 11'000'000,
              .kind = up ? format::CopyKind::kHtoD : format::CopyKind::kDtoH,
              .source = up ? format::MemoryKind::kPageable : format::MemoryKind::kDevice,
              .destination = up ? format::MemoryKind::kDevice : format::MemoryKind::kPageable});
  }

  // "warning host-sync 20; note slow-step 30", with each finding's line.
  std::string judge_lines() {
    judge(std::max(host, gpu) + kMs);
    std::string text;
    for (const Finding& finding : loaded.analysis.findings) {
      text += (text.empty() ? "" : "; ") + std::string(name_of(finding.severity)) + " " +
              std::string(finding.rule) + " " + std::to_string(finding.host.value().line);
    }
    return text;
  }
  [[nodiscard]] Time idle_for(IdleCause cause) const {
    const std::vector<IdleTotal>& totals = loaded.analysis.idle.by_cause;
    const auto found = std::ranges::find(totals, cause, &IdleTotal::cause);
    return found == totals.end() ? 0 : found->idle;
  }
  // The last step has no gap after it.
  [[nodiscard]] Time steady_gaps() const {
    return static_cast<Time>(loaded.analysis.steps.count) - 1;
  }
  [[nodiscard]] nlohmann::json json() const {
    return nlohmann::json::parse(written_by(write_json_report));
  }

  format::LaunchShape first = app.shape("first");
  format::LaunchShape second = app.shape("second");
  std::uint32_t forward = at(10, {torch_operator("aten::linear"), torch_operator("aten::addmm")});
  std::uint32_t update = at(12, {torch_operator("aten::add_")});
  std::uint32_t item = at(20, {torch_operator("aten::item")});
  std::uint32_t loader = at(8, {in_torch("utils/data/dataloader.py", "__next__")});
  std::uint64_t host = 10 * kMs;
  std::uint64_t gpu = 0;
};

TEST_F(HostRun, OneGapIsSharedAmongItsCauses) {
  run(forward, kMs, first);
  wait(item);
  spend(at(21), 30 * kMs, HostState::kCollecting);
  spend(at(22, {in_torch("serialization.py", "save")}), 50 * kMs);
  spend(at(23, {in_torch("_dynamo/convert_frame.py", "_compile")}), 20 * kMs,
        HostState::kWaitsForPeer);
  spend(at(24), 10 * kMs, HostState::kSleeping);
  run(update, kMs, second);
  judge_lines();

  EXPECT_EQ(idle_for(IdleCause::kGarbageCollection), 30 * kMs);
  EXPECT_EQ(idle_for(IdleCause::kFile), 50 * kMs);
  EXPECT_EQ(idle_for(IdleCause::kCompiling), 20 * kMs);
  EXPECT_EQ(idle_for(IdleCause::kSleep), 10 * kMs + 5 * kUs);
  EXPECT_EQ(idle_for(IdleCause::kLaunchCall), 5 * kUs);
  EXPECT_EQ(loaded.analysis.times.between_work, 110 * kMs + 10 * kUs);
  const nlohmann::json gap = json()["idle_gaps"][0];
  EXPECT_EQ(gap["cause"], "file");
  EXPECT_EQ(gap["explained_ns"], 50 * kMs);
  EXPECT_EQ(gap["host"]["line"], 22);
  EXPECT_THAT(summary(), HasSubstr("a file at train.py:22"));
}

// Each step launches a graph that works for 1 ms from when its call returns, and reads a value.
class GraphRun : public HostRun {
 protected:
  void run_graphs(std::uint32_t nodes, std::uint64_t in_call, std::uint32_t waiter) {
    for (int nth = 0; nth < kSteps; ++nth) {
      const std::uint64_t start = host + 5 * kUs;
      gpu = host = start + in_call;
      const std::uint32_t call = app.call_from(forward, "cuGraphLaunch", start, host);
      for (std::uint32_t node = 1; node <= nodes; ++node, gpu += kMs / nodes) {
        app.launch(first, gpu, gpu + kMs / nodes,
                   {.correlation = call, .graph = 1, .graph_node = node});
      }
      wait(waiter);
    }
  }
};

TEST_F(GraphRun, NoLineIsChargedWithTheProfilersTimeInALargeGraphsLaunch) {
  run_graphs(500, 800 * kUs, item);
  EXPECT_EQ(judge_lines(), "");
  EXPECT_EQ(idle_for(IdleCause::kGraphTracing), (kSteps - 1) * 800 * kUs);
  EXPECT_EQ(idle_for(IdleCause::kHostCode), (kSteps - 1) * 5 * kUs);
  const nlohmann::json report = json();
  for (const nlohmann::json& line : report["host_lines"])
    EXPECT_LE(line["idle_ns"], (kSteps - 1) * 5 * kUs);
  EXPECT_THAT(report["notices"][0]["message"], HasSubstr("up to 44% of a step"));
}

TEST_F(GraphRun, AWaitInNativeCodeIsNotChargedWithItEither) {
  const StackEntry native{
      .function = "solve", .file = "/home/me/solve.cu", .line = 30, .kind = FrameKind::kNative};
  forward = app.stack({native});
  run_graphs(100, 90 * kUs, forward);
  EXPECT_EQ(judge_lines(), "");
  EXPECT_EQ(idle_for(IdleCause::kGraphTracing), (kSteps - 1) * 90 * kUs);
}

TEST_F(GraphRun, ASmallGraphsLaunchIsTheProgramsOwn) {
  run_graphs(20, 800 * kUs, item);
  EXPECT_EQ(judge_lines(), "warning host-sync 20");
  EXPECT_EQ(idle_for(IdleCause::kLaunchCall), (kSteps - 1) * 800 * kUs);
  EXPECT_TRUE(json()["notices"].empty());
}

TEST_F(HostRun, CodeThatWasNotSampledIsNotBlamedOnTheNextLine) {
  run(forward, kMs, first);
  wait(item);
  host += 100 * kMs;
  run(update, kMs, second);
  judge_lines();
  EXPECT_EQ(idle_for(IdleCause::kUnexplained), 100 * kMs + 5 * kUs);
  const nlohmann::json report = json();
  EXPECT_EQ(report["idle_gaps"][0]["host"], nullptr);
  EXPECT_THAT(report["idle_gaps"][0]["message"], HasSubstr("up to train.py:12"));
  for (const nlohmann::json& line : report["host_lines"]) EXPECT_LE(line["idle_ns"], 5 * kUs);
}

TEST_F(HostRun, AutogradsIdleThreadPassesTheBlameToTheMainOne) {
  run(forward, kMs, first);
  wait(item);
  app.sample(host, host + 40 * kMs, 0, HostState::kWaitsForLock, kOtherThread);
  spend(at(21), 40 * kMs, HostState::kSleeping);
  run(at(10, {{.function = "AddmmBackward0", .kind = FrameKind::kBackward}}), kMs, second,
      kOtherThread);
  judge_lines();
  EXPECT_EQ(idle_for(IdleCause::kSleep), 40 * kMs + 5 * kUs);
  EXPECT_EQ(loaded.analysis.idle.large.at(0).host.value().line, 21);
}

TEST_F(HostRun, ARangeAroundBackwardHoldsWhatAutogradsThreadLaunches) {
  const auto backward = at(10, {{.function = "AddmmBackward0", .kind = FrameKind::kBackward}});
  run(forward, kMs, first);
  app.marker(format::MarkerKind::kPush, host, "backward");
  run(backward, 2 * kMs, second, kOtherThread);
  app.marker(format::MarkerKind::kPush, host, "gemm", {.thread = kOtherThread});
  run(backward, 4 * kMs, second, kOtherThread);
  app.marker(format::MarkerKind::kPop, host, "", {.thread = kOtherThread});
  app.marker(format::MarkerKind::kPop, host);
  run(update, 8 * kMs, first);
  judge_lines();
  const nlohmann::json report = json();
  std::map<std::string, Time> times;
  for (const nlohmann::json& range : report["nvtx"]) times[range["name"]] = range["gpu_ns"];
  EXPECT_EQ(times, (std::map<std::string, Time>{{"backward", 6 * kMs}, {"gemm", 4 * kMs}}));
  EXPECT_EQ(loaded.analysis.activity.outside_ranges.value().gpu_time, 9 * kMs);
}

TEST_F(HostRun, LinesHaveTheirLaunchesWaitsAndText) {
  app.write(format::SourceFile{.path = app.text(kScript),
                               .text = std::string(9, '\n') + "  y = model(x)\n"});
  for (int round = 0; round < 2; ++round) {
    run(forward, 3 * kMs, first);
    run(update, kMs, second);
    wait(item);
  }
  judge_lines();
  const nlohmann::json lines = json()["host_lines"];
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0]["file"], kScript);
  EXPECT_EQ(lines[0]["line"], 10);
  EXPECT_EQ(lines[0]["function"], "main");
  EXPECT_EQ(lines[0]["operator"], "aten::linear");
  EXPECT_EQ(lines[0]["launches"], 2);
  EXPECT_EQ(lines[0]["gpu_ns"], 6 * kMs);
  EXPECT_EQ(lines[0]["idle_ns"], 10 * kUs);
  EXPECT_EQ(lines[2]["line"], 20);
  EXPECT_EQ(lines[2]["wait_ns"], 2 * (4 * kMs - 10 * kUs));
  EXPECT_THAT(summary(), HasSubstr("train.py:10  y = model(x)"));
}

TEST(HostLines, AddUpOverRanks) {
  GeneratedTrace generated;
  for (const int rank : {0, 1}) {
    GeneratedProcess& app = generated.process({.pid = 41U + rank, .name = "app", .rank = rank},
                                              hopper("GPU-" + std::to_string(rank)));
    const std::uint32_t frame = app.stack({{"main", kScript, 10}});
    app.launch(app.shape("first"), kMs, (2 + rank) * kMs,
               {.correlation = app.call_from(frame, "cuLaunchKernel", kMs - kUs, kMs)});
  }
  const Job job = analyze_job(generated.finish(10 * kMs));
  ASSERT_EQ(job.analysis.host.lines.size(), 1);
  EXPECT_EQ(job.analysis.host.lines[0].all.launches, 2);
  EXPECT_EQ(job.analysis.host.lines[0].all.gpu, 3 * kMs);
}

TEST_F(HostRun, AFindingInAKernelWithoutLinesHasTheLineThatLaunchesMostOfIt) {
  const format::LaunchShape lone = app.shape("lone", {.grid = {1, 1, 1}, .block = {32, 1, 1}});
  run(update, kMs, lone);
  run(forward, 3 * kMs, lone);
  EXPECT_EQ(judge_lines(), "warning too-few-blocks 10");
  EXPECT_EQ(place_of(loaded.trace, top()), "train.py:10 (aten::linear)");
  EXPECT_EQ(json()["findings"][0]["file"], nullptr);
  EXPECT_EQ(json()["findings"][0]["host"]["line"], 10);
}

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

TEST_F(HostRun, CodeThatMissesItsGraphIsBlamedWhereItIsCalled) {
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
      run(frame, 20 * kUs, first);
      host += 90 * kUs;
    }
  }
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
}  // namespace gprof::testing::host_rules_test
