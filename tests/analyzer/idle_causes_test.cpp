// Idle time by cause and line, on generated runs.
#include <gmock/gmock.h>

#include "analyzer/job/job.h"
#include "tests/analyzer/host_run.h"

namespace gprof::testing::host_run {
namespace {

using ::testing::HasSubstr;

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

}  // namespace
}  // namespace gprof::testing::host_run
