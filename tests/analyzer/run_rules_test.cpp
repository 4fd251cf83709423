// The rules about the run as a whole, and the breakdown of its time.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analyzer/job/job.h"
#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::run_rules_test {
namespace {

using namespace analyzer;
using format::CopyKind;
using format::MemoryKind;
using format::OverheadKind;
using ::testing::HasSubstr;

class WholeRun : public ::testing::Test, public Scenario {
 protected:
  // Each of these starts at `now`, and moves it on.
  void run(std::uint64_t duration, const format::LaunchShape& shape) {
    launch(shape, now, duration);
    now += duration;
  }
  void run(std::uint64_t duration) { run(duration, kernel); }
  void call(const char* name, std::uint64_t duration) {
    app.call(name, now, now + duration);
    now += duration;
  }
  void copy(CopyKind kind, MemoryKind host, std::uint64_t bytes, std::uint64_t duration) {
    const bool up = kind == CopyKind::kHtoD;
    app.copy(now, now + duration,
             {.correlation = app.call("cuMemcpyAsync", now, now + 1),
              .bytes = bytes,
              .kind = kind,
              .source = up ? host : MemoryKind::kDevice,
              .destination = up ? MemoryKind::kDevice : host});
    now += duration;
  }
  void pause(std::uint64_t duration, OverheadKind kind = OverheadKind::kMeasuring) {
    app.overhead(kind, now, now + duration);
    now += duration;
  }
  void migrate(format::UnifiedMemoryKind kind, std::uint64_t address, bool faults = true) {
    if (faults) {
      app.record(format::UnifiedMemoryRecord{kEpoch + now, kEpoch + now, address, 1,
                                             format::UnifiedMemoryKind::kCpuFault});
    }
    app.record(
        format::UnifiedMemoryRecord{kEpoch + now, kEpoch + now + kMs, address, 1 << 21, kind});
    now += 2 * kMs;
  }
  void round_trip(std::uint64_t address, bool faults = true) {
    migrate(format::UnifiedMemoryKind::kMigrationHtoD, address, faults);
    run(100 * kUs);
    migrate(format::UnifiedMemoryKind::kMigrationDtoH, address, faults);
  }

  format::LaunchShape kernel = app.shape("step");
  std::uint64_t now = 10 * kMs;
};

constexpr std::uint64_t kChunk = 11'000'000;  // 200 us at 55 GB/s

TEST_F(WholeRun, PageableCopiesInALoopOutrankTheirLackOfOverlap) {
  for (int round = 0; round < 10; ++round) {
    copy(CopyKind::kHtoD, MemoryKind::kPageable, kChunk, kMs);
    run(600 * kUs);
  }
  EXPECT_EQ(judge(), "warning pageable-copies; warning no-copy-overlap");
  EXPECT_EQ(top().time_at_stake, 10 * 800 * kUs);
  EXPECT_EQ(loaded.analysis.findings[1].time_at_stake, 10 * 600 * kUs);
  EXPECT_THAT(summary(),
              HasSubstr("1. whole run  10 copies of pageable memory, at 11.0 GB/s; up to 8.00 ms"));
  const auto finding = nlohmann::json::parse(written_by(write_json_report))["findings"][0];
  EXPECT_EQ(finding["scope"], "run");
  for (const char* key : {"kernel", "file", "line", "grid", "source_problem"})
    EXPECT_EQ(finding.at(key), nullptr) << key;
}

// What pinning saves of ten rounds that each copy 12 MB in 1 ms; 0 if there is no finding.
Time saved_by_pinning(const format::DeviceInfo& gpu, std::uint64_t pinned_copy_ns = 0) {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process({.pid = 41, .name = "app"}, gpu);
  const auto upload = [&](std::uint64_t start, std::uint64_t duration, MemoryKind from) {
    app.copy(start, start + duration,
             {.bytes = 12'000'000,
              .kind = CopyKind::kHtoD,
              .source = from,
              .destination = MemoryKind::kDevice});
  };
  const format::LaunchShape kernel = app.shape("step");
  if (pinned_copy_ns > 0) upload(kMs, pinned_copy_ns, MemoryKind::kPinned);
  for (std::uint64_t start = 10 * kMs; start < 30 * kMs; start += 2 * kMs) {
    upload(start, kMs, MemoryKind::kPageable);
    app.launch(kernel, start + kMs, start + 2 * kMs);
  }
  const Loaded loaded = generated.load(100 * kMs);
  const auto found = std::ranges::find(loaded.analysis.findings, "pageable-copies", &Finding::rule);
  return found != loaded.analysis.findings.end() ? found->time_at_stake.value() : 0;
}

TEST(PageableCopies, AreJudgedByTheirGpusOwnLink) {
  const auto gpu = [](std::uint32_t major, std::uint32_t generation, std::uint32_t lanes) {
    return format::DeviceInfo{
        .name = "GPU", .compute_major = major, .pcie_generation = generation, .pcie_lanes = lanes};
  };
  EXPECT_EQ(saved_by_pinning(gpu(7, 3, 16)), 0) << "12 GB/s is all that it carries";
  EXPECT_EQ(saved_by_pinning(gpu(8, 4, 8)), 0);
  EXPECT_EQ(saved_by_pinning(gpu(8, 4, 16)), 10 * 520 * kUs) << "25 GB/s";
  EXPECT_EQ(saved_by_pinning(gpu(8, 4, 16), 600 * kUs), 10 * 400 * kUs) << "as it reached itself";
  // A link that is not known, or can't be the true one, is never taken for PCIe 5.
  EXPECT_EQ(saved_by_pinning(gpu(8, 0, 0)), 0);
  EXPECT_EQ(saved_by_pinning(gpu(9, 0, 0)), 10 * 520 * kUs);
  EXPECT_EQ(saved_by_pinning(gpu(9, 1, 1)), 10 * 520 * kUs);
  EXPECT_EQ(saved_by_pinning({.name = "GPU", .compute_major = 12, .integrated = true}), 0);
}

TEST_F(WholeRun, SetUpCopiesAreNoFinding) {
  for (int lesson = 0; lesson < 10; ++lesson) {
    copy(CopyKind::kHtoD, MemoryKind::kPageable, kChunk, kMs);
    const auto own = app.shape("lesson" + std::to_string(lesson));
    for (int repeat = 0; repeat < 3; ++repeat) run(100 * kUs, own);
    copy(CopyKind::kDtoH, MemoryKind::kPageable, kChunk, kMs);
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, AVeryLongSetUpCopyIsANote) {
  copy(CopyKind::kHtoD, MemoryKind::kPageable, 500 * kChunk, 500 * kMs);
  run(kMs);
  EXPECT_EQ(judge(), "note pageable-copies");
}

TEST_F(WholeRun, RoundTripsThroughPageableMemoryNeedNoKernel) {
  for (int round = 0; round < 5; ++round) {
    copy(CopyKind::kDtoH, MemoryKind::kPageable, kChunk, kMs);
    copy(CopyKind::kHtoD, MemoryKind::kPageable, kChunk, kMs);
  }
  EXPECT_EQ(judge(), "warning pageable-copies");
}

TEST_F(WholeRun, OverlappedCopiesAreNoFinding) {
  for (int round = 0; round < 10; ++round) {
    app.launch(kernel, now + kUs, now + kMs, {.stream = 9});
    copy(CopyKind::kHtoD, MemoryKind::kPinned, kChunk, kMs);
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, RoundsThatTheProfilerKeptApartAreNoFinding) {
  for (int round = 0; round < 10; ++round) {
    copy(CopyKind::kHtoD, MemoryKind::kPinned, kChunk, kMs);
    pause(kMs);
    run(kMs);
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, ALoopThatOnlyReadsResultsGetsANote) {
  for (int round = 0; round < 10; ++round) {
    run(kMs);
    copy(CopyKind::kDtoH, MemoryKind::kPinned, kChunk, kMs);
  }
  EXPECT_EQ(judge(), "note no-copy-overlap");
}

TEST_F(WholeRun, SmallCopiesInARowAreAWarning) {
  for (int piece = 0; piece < 200; ++piece, now += 7 * kUs)
    copy(CopyKind::kHtoD, MemoryKind::kPageable, 4, kUs);
  EXPECT_EQ(judge(), "warning small-copies");
  EXPECT_EQ(top().time_at_stake, (200 + 199 * 7) * kUs);
}

TEST_F(WholeRun, OneSmallCopyBesideEachLongKernelIsNoFinding) {
  for (int round = 0; round < 200; ++round) {
    run(kMs);
    now += 5 * kUs;
    copy(CopyKind::kDtoH, MemoryKind::kPageable, 4, kUs);
    call("cuStreamSynchronize", 5 * kUs);
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, TinyKernelsFarApartAreLaunchBound) {
  for (int step = 0; step <= 200; ++step, now += 8 * kUs) run(2 * kUs);
  EXPECT_EQ(judge(), "warning launch-bound");
  EXPECT_EQ(top().time_at_stake, 200 * 8 * kUs);
  EXPECT_EQ(top().ratio, 5);
}

TEST_F(WholeRun, AGraphOrAFullQueueIsNotLaunchBound) {
  for (int step = 0; step < 300; ++step, now += 10 * kUs)
    app.launch(kernel, now, now + 2 * kUs, {.graph = 1});
  for (int step = 0; step < 2000; ++step, now += kUs) run(5 * kUs);
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, TheProfilersPausesAreNeitherIdleNorAFinding) {
  for (int step = 0; step < 200; ++step) {
    run(2 * kUs);
    app.call("cuCtxSynchronize", now, now + 1);
    pause(40 * kUs, step % 2 == 0 ? OverheadKind::kMeasuring : OverheadKind::kTracing);
  }
  EXPECT_EQ(judge(), "");
  EXPECT_EQ(loaded.analysis.times.between_work, 0);
  EXPECT_EQ(loaded.analysis.times.paused, 200 * 40 * kUs);
  EXPECT_TRUE(loaded.analysis.idle.by_cause.empty());
}

TEST_F(WholeRun, AWaitAfterEveryLaunchIsNeedlessAndNotAlsoLaunchBound) {
  for (int step = 0; step <= 200; ++step, now += 6 * kUs) {
    run(10 * kUs);
    call("cuCtxSynchronize", 2 * kUs);
  }
  EXPECT_EQ(judge(), "warning needless-sync");
  EXPECT_EQ(top().time_at_stake, 200 * 8 * kUs);
}

TEST_F(WholeRun, AWaitBeforeHostWorkOrAfterACopyIsNeeded) {
  for (int step = 0; step < 50; ++step, now += 100 * kUs) {
    run(30 * kUs);
    call("cuCtxSynchronize", 2 * kUs);
  }
  for (int step = 0; step < 50; ++step, now += 40 * kUs) {
    run(30 * kUs);
    copy(CopyKind::kDtoH, MemoryKind::kPinned, 4, kUs);
    call("cuStreamSynchronize", 2 * kUs);
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, AllocationInALoopCostsOnlyItsIdleTime) {
  for (int step = 0; step <= 10; ++step) {
    call("cuMemAlloc", 100 * kUs);
    run(300 * kUs);
    now -= 290 * kUs;  // the free waits for the kernel
    call("cuMemFree", 340 * kUs);
  }
  EXPECT_EQ(judge(), "warning allocation-in-loop");
  EXPECT_EQ(top().time_at_stake, (10 * 100 + 11 * 50) * kUs);
}

TEST_F(WholeRun, GrowingAndPooledMemoryAreNoChurn) {
  for (int step = 0; step < 20; ++step) {
    for (const char* name : {"cuMemAlloc", "cuMemAllocAsync", "cuMemFreeAsync"})
      call(name, 100 * kUs);
    run(100 * kUs);
  }
  call("cuMemFree", kMs);
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, PagesThatFaultBackAndForthThrash) {
  for (int round = 0; round < 4; ++round) round_trip(1 << 30);
  EXPECT_EQ(judge(), "warning unified-memory-thrashing");
  EXPECT_EQ(top().time_at_stake, 6 * kMs);
}

TEST_F(WholeRun, FreshPagesAndPrefetchesDoNotThrash) {
  for (int round = 1; round < 10; ++round) round_trip(std::uint64_t{1} << (30 + round));
  for (int round = 1; round < 10; ++round) round_trip(1 << 30, /*faults=*/false);
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, AKernelThatFaultsItsPagesInIsToldToPrefetch) {
  app.record(format::UnifiedMemoryRecord{kEpoch + now + 10 * kUs, kEpoch + now + 6010 * kUs,
                                         1 << 30, 200, format::UnifiedMemoryKind::kGpuFault});
  run(6600 * kUs);
  for (int round = 0; round < 10; ++round) run(15 * kUs);
  EXPECT_EQ(judge(), "warning unified-memory-faults");
  EXPECT_EQ(top().time_at_stake, 6 * kMs);
  EXPECT_THAT(top().message, HasSubstr("took 6.60 ms, against 15.0 us"));
  EXPECT_THAT(top().advice, HasSubstr("cudaMemPrefetchAsync"));
}

TEST_F(WholeRun, AHarnessesChecksComeAfterItsKernel) {
  const format::LaunchShape lone = app.shape("lone", {.grid = {1, 1, 1}, .block = {32, 1, 1}});
  for (int test = 0; test < 8; ++test) {
    for (int round = 0; round < 20; ++round) run(25 * kUs, lone);
    copy(CopyKind::kDtoH, MemoryKind::kPageable, kChunk, 2 * kMs);
  }
  EXPECT_THAT(judge(), ::testing::StartsWith("warning too-few-blocks; note pageable-copies"));
  EXPECT_GT(loaded.analysis.findings.at(1).time_at_stake, top().time_at_stake);
}

TEST_F(WholeRun, ACopyAfterEachTokensLayersIsNoCheck) {
  for (int token = 0; token < 50; ++token) {
    for (int layer = 0; layer < 12; ++layer) run(30 * kUs);
    copy(CopyKind::kDtoH, MemoryKind::kPageable, kChunk, 2 * kMs);
  }
  EXPECT_THAT(judge(), ::testing::StartsWith("warning pageable-copies"));
}

TEST_F(WholeRun, CopiesOfAFewTrialsBeforeATimedLoopAreANote) {
  const auto trial = [&] {
    copy(CopyKind::kHtoD, MemoryKind::kPageable, kChunk, 2 * kMs);
    run(250 * kUs);
    copy(CopyKind::kDtoH, MemoryKind::kPageable, kChunk, 2 * kMs);
  };
  for (int round = 0; round < 4; ++round) trial();
  for (int round = 0; round < 10; ++round) run(250 * kUs);
  EXPECT_THAT(judge(), ::testing::Not(HasSubstr("warning pageable-copies")));
}

TEST_F(WholeRun, AWaitForAGraphThatCopiesAResultIsNeeded) {
  for (int round = 0; round < 500; ++round) {
    const std::uint32_t launch = app.call("cuGraphLaunch", now, now + 5 * kUs);
    app.launch(kernel, now + 5 * kUs, now + 15 * kUs,
               {.correlation = launch, .graph = 1, .graph_node = 1});
    app.copy(
        now + 15 * kUs, now + 17 * kUs,
        {.correlation = launch, .bytes = 8, .graph = 1, .graph_node = 2, .kind = CopyKind::kDtoH});
    now += 6 * kUs;
    call("cuStreamSynchronize", 14 * kUs);
    now += 10 * kUs;
  }
  EXPECT_EQ(judge(), "");
}

TEST_F(WholeRun, AProgramWithPinnedMemoryMayWatchItForItsResult) {
  call("cuDevicePrimaryCtxRetain", kMs);
  call("cuMemHostAlloc", kMs);
  run(10 * kUs);
  EXPECT_EQ(judge(), "");
}

TEST(ExitWithoutWait, IsNotJudgedIfCuptiIsOlderThanTheWaits) {
  const auto findings_with = [](std::uint32_t cupti_version) {
    format::DeviceInfo gpu = round_gpu();
    gpu.driver_version = 13000;
    gpu.cupti_version = cupti_version;
    GeneratedTrace generated;
    GeneratedProcess& app = generated.process({.pid = 41}, gpu);
    app.call("cuDevicePrimaryCtxRetain", 0, kMs);
    app.launch(app.shape("greet"), 3 * kMs, 3 * kMs + kUs,
               {.correlation = app.call("cuLaunchKernel", 2 * kMs, 2 * kMs + kUs)});
    return generated.load(10 * kMs).analysis.findings.size();
  };
  EXPECT_EQ(findings_with(130001), 1);
  EXPECT_EQ(findings_with(24), 0);  // of CUDA 12.6
}

TEST(ExitWithoutWait, NeedsAnOrderlyExitAndNoWait) {
  const auto judged = [](const char* last_call, bool ends = true) {
    Scenario hello;
    hello.app.call("cuDevicePrimaryCtxRetain", 0, kMs);
    hello.launch(hello.app.shape("greet"), 2 * kMs, 10 * kUs);
    hello.app.call(last_call, 3 * kMs, 4 * kMs);
    hello.app.ends = ends;
    return hello.judge();
  };
  EXPECT_EQ(judged("cuDevicePrimaryCtxRelease"), "warning exit-without-wait");
  EXPECT_EQ(judged("cuDevicePrimaryCtxRelease", /*ends=*/false), "");
  for (const char* wait : {"cuCtxSynchronize", "cuMemcpyDtoH", "cuMemFree",
                           "cuDevicePrimaryCtxReset", "cuLaunchHostFunc", "cuStreamAddCallback"}) {
    EXPECT_EQ(judged(wait), "") << wait;
  }
}

TEST_F(WholeRun, ItsPartsSumToItsTime) {
  app.launch(kernel, 100, 300);
  app.launch(app.shape("other"), 250, 400, {.stream = 9});
  app.copy(350, 500, {.kind = CopyKind::kHtoD});
  app.overhead(OverheadKind::kMeasuring, 550, 600);
  app.launch(kernel, 700, 800);
  judge(1000);
  const auto report = nlohmann::json::parse(written_by(write_json_report));
  for (const auto& [key, time] : std::map<std::string, int>{{"before_first_work_ns", 100},
                                                            {"in_kernels_ns", 400},
                                                            {"in_copies_ns", 100},
                                                            {"in_memsets_ns", 0},
                                                            {"between_work_ns", 150},
                                                            {"after_last_work_ns", 200},
                                                            {"paused_ns", 50}}) {
    EXPECT_EQ(report["time"].at(key), time) << key;
  }
  EXPECT_EQ(report["kernels"][0]["busy_ns"], 300);
  EXPECT_EQ(report["kernels"][1]["busy_ns"], 100);
}

TEST_F(WholeRun, ARangeHasItsKernelsCopiesAndIdleTime) {
  run(kMs);
  app.marker(format::MarkerKind::kPush, now, "step");
  now += 2 * kMs;
  copy(CopyKind::kHtoD, MemoryKind::kPinned, 4, 3 * kMs);
  pause(50 * kMs);
  run(4 * kMs);
  app.marker(format::MarkerKind::kPop, now + 5 * kMs);
  judge();
  const RangeTotal& step = loaded.analysis.activity.ranges.at(0);
  EXPECT_EQ(step.gpu_time, 7 * kMs);
  EXPECT_EQ(step.kernel_time, 4 * kMs);
  EXPECT_EQ(step.idle_time, 7 * kMs);
}

TEST_F(WholeRun, EachLargeGapHasItsCauseOrIsUnexplained) {
  run(kMs);
  call("cuMemAlloc", 9 * kMs);
  run(kMs);
  app.overhead(OverheadKind::kJitCompile, now, now + 7 * kMs);
  call("cuLaunchKernel", 8 * kMs);
  run(kMs);
  app.marker(format::MarkerKind::kPush, now, "read\x1b file");
  app.marker(format::MarkerKind::kPop, now += 7 * kMs);
  run(kMs);
  call("cuMemAlloc", kMs);
  pause(100 * kMs);
  now += 5 * kMs;
  run(kMs);
  now += 5 * kUs;
  run(kMs);
  judge();
  std::vector<std::pair<std::string_view, Time>> gaps;
  gaps.reserve(loaded.analysis.idle.large.size());
  for (const IdleGap& gap : loaded.analysis.idle.large) {
    gaps.emplace_back(name_of(gap.cause), gap.idle);
  }
  EXPECT_EQ(gaps, (decltype(gaps){{"allocation", 9 * kMs},
                                  {"loading-code", 8 * kMs},
                                  {"host-range", 7 * kMs},
                                  {"unexplained", 6 * kMs}}));
  EXPECT_EQ(loaded.analysis.idle.by_cause.back().idle, 5 * kUs);
  EXPECT_THAT(written_by(write_text_report),
              HasSubstr(R"(host work in the range "read\x1b file")"));
}

TEST_F(WholeRun, HostFaultsInQuickSuccessionExplainAGap) {
  run(kMs);
  for (int fault = 0; fault < 100; ++fault, now += 50 * kUs) {
    app.record(format::UnifiedMemoryRecord{kEpoch + now, kEpoch + now, 0, 1,
                                           format::UnifiedMemoryKind::kCpuFault});
  }
  run(kMs);
  judge();
  EXPECT_EQ(loaded.analysis.idle.large.at(0).cause, IdleCause::kUnifiedMemory);
  EXPECT_EQ(loaded.analysis.idle.large.at(0).explained, 99 * 50 * kUs);
}

TEST(RecordedRuns, TheToursSetUpIsQuietAndPyTorchIsLaunchBound) {
  const auto findings = [](const std::string& name) {
    return analyze_job(GPROF_RECORDINGS_DIR "/" + name + ".gprof").analysis.findings;
  };
  EXPECT_EQ(findings("tour").size(), 3);
  for (const Finding& finding : findings("known_answers")) EXPECT_NE(finding.scope, Scope::kRun);
  const std::vector<Finding> pytorch = findings("pytorch");
  EXPECT_EQ(pytorch.at(0).rule, "launch-bound");
  EXPECT_EQ(std::ranges::count(pytorch, Severity::kWarning, &Finding::severity), 1);
}

}  // namespace
}  // namespace gprof::testing::run_rules_test
