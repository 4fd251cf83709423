// Loading, merging, times and the timeline, on generated traces.
#include <gtest/gtest.h>

#include <random>

#include "analyzer/job/job.h"
#include "analyzer/queries/describe_event.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

using namespace analyzer;
using format::MarkerKind;
using format::OverheadKind;

class Model : public ::testing::Test {
 protected:
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  format::LaunchShape kernel = app.shape("_Z4stepPf");
};

TEST(Merging, KeepsEqualPidsApartAndGpusByUuid) {
  GeneratedTrace generated;
  for (const auto& [rank, host, uuid] :
       {std::tuple(2, "b", "GPU-b"), std::tuple(0, "a", "GPU-a"), std::tuple(1, "a", "GPU-a")}) {
    auto& process = generated.process(
        {.pid = rank == 1 ? 6U : 5U, .host = host, .name = "app", .rank = rank}, hopper(uuid));
    const auto shape = process.shape("k");
    const auto call = process.call("cuLaunchKernel", 10 + rank, 20);
    process.launch(shape, 100 + 50 * rank, 200 + 50 * rank, {.correlation = call});
  }
  const auto [trace, analysis] = generated.load(1000);

  ASSERT_EQ(trace.processes.size(), 3);
  EXPECT_EQ(trace.processes[0].label, "rank 0: app (pid 5 on a)");
  EXPECT_EQ(trace.processes[2].label, "rank 2: app (pid 5 on b)");
  ASSERT_EQ(trace.gpus.size(), 2);
  EXPECT_EQ(analysis.times.gpus[0].busy, 150);
  EXPECT_EQ(analysis.times.gpus[1].busy, 100);
  EXPECT_EQ(analysis.times.busy, (150 + 100) / 2);
  EXPECT_EQ(analysis.kernels.at(0).shapes.size(), 1);
  for (Index rank = 0; rank < 3; ++rank) {
    EXPECT_EQ(trace.calls.at(trace.ops[rank].call).span.start, 10 + rank);
  }
}

TEST_F(Model, SaysWhyATraceIsIncomplete) {
  app.ends = false;
  app.write(format::Loss{3, "the writer fell behind"});
  app.write(format::Loss{4, "the writer fell behind"});
  generated.run.ranks = 4;
  generated.run_end.reset();
  const Trace trace = generated.load().trace;
  ASSERT_EQ(trace.losses.size(), 4);
  EXPECT_EQ(trace.losses[0], "lost 7 records: the writer fell behind");
  EXPECT_TRUE(trace.losses[1].find("app (pid 41) is unfinished") != std::string::npos);
  EXPECT_TRUE(trace.losses[2].starts_with("the end of the run is not recorded"));
  EXPECT_EQ(trace.losses[3], "it holds only 1 of the job's 4 ranks");
}

TEST_F(Model, ReportsProgressAndCancels) {
  const std::string path = generated.finish();
  std::vector<double> shares;
  analyze_job(path, [&](double share) { return shares.emplace_back(share) <= 1; });
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
  EXPECT_THROW(analyze_job(path, [](double) { return false; }), Cancelled);
}

TEST_F(Model, CountsInvalidTimesAndKeepsThemOutOfDurations) {
  const auto call = app.call("cuLaunchKernel", 500, 510);
  app.launch(kernel, 100, 140, {.correlation = call});  // before its own call
  app.launch(kernel, 300, 200);
  for (const auto& [start, end] : {Span{0, 0}, Span{5, kEpoch}, Span{kEpoch, -1}}) {
    app.record(format::KernelRecord{static_cast<std::uint64_t>(start),
                                    static_cast<std::uint64_t>(end), 0, kernel.id});
  }
  const auto [trace, analysis] = generated.load(1000);
  EXPECT_EQ(trace.invalid_times, 4);
  EXPECT_EQ(trace.duration, 1000);
  EXPECT_EQ(trace.ops.back().call, 0);
  EXPECT_EQ(analysis.kernels.at(0).timing.launches, 5);
  EXPECT_EQ(analysis.kernels.at(0).timing.timed_launches, 1);
  EXPECT_EQ(analysis.kernels.at(0).timing.total, 40);
}

TEST_F(Model, OverlappingStreamsAreBusyOnceInAnyOrder) {
  app.launch(kernel, 400, 1000, {.stream = 8});
  app.copy(100, 900, {.stream = 9});
  app.launch(kernel, 0, 700);
  const Analysis analysis = generated.load(1000).analysis;
  EXPECT_EQ(analysis.kernel_time, 600 + 700);
  EXPECT_EQ(analysis.times.busy, 1000);
  EXPECT_EQ(analysis.times.gpus.at(0).busy, 1000);
  EXPECT_EQ(analysis.times.idle, 0);
  EXPECT_EQ(analysis.kernels.at(0).share, 1);
}

TEST(Nvtx, RangesFromBeforeCudaStartedAreShown) {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process({.pid = 1, .start = 500});
  app.marker(MarkerKind::kPush, 100, "read input", {.domain = app.text("io")});
  app.marker(MarkerKind::kPop, 300, "", {.domain = app.text("io")});
  const Trace trace = generated.load().trace;
  const std::vector<Track> tracks = build_timeline(trace);
  EXPECT_EQ(tracks.at(0).label, "Thread 100 NVTX: io");
  EXPECT_EQ(tracks[0].lanes.at(0).span(0), (Span{100, 300}));
}

TEST_F(Model, SurvivesIdsThatNameNothing) {
  constexpr std::uint32_t kWild = 4'000'000'000;
  app.write(format::Strings{UINT32_MAX, {"last", "wrapped to zero"}});
  app.record(format::KernelRecord{kEpoch, kEpoch + 9, kWild, kWild, kWild, 0, kWild, kWild});
  app.record(format::ApiRecord{kEpoch, kEpoch + 1, 5, kWild, kWild});
  app.write(format::SourceMeasurement{{kWild, kWild}, kWild, "", kWild, kWild});
  const auto [trace, analysis] = generated.load();
  EXPECT_EQ(trace.kernels[analysis.kernels.at(0).kernel].name, "(unknown kernel)");
  EXPECT_EQ(analysis.kernels[0].timing.total, 9);
  EXPECT_FALSE(analysis.kernels[0].main_shape().resources);
  EXPECT_EQ(analysis.activity.api_calls.at(0).name, "unknown");
}

TEST_F(Model, LinksGraphNodesAndPicksTheLaunchAmongCallsOfOneId) {
  const auto graph = app.call("cuGraphLaunch", 50, 60);
  const auto single = app.call("cuLaunchKernel", 20, 30);
  app.record(format::ApiRecord{kEpoch + 5, kEpoch + 19, single, app.text("cuLibraryLoadData"),
                               kMainThread});
  app.launch(kernel, 400, 500, {.correlation = graph, .graph = 2, .graph_node = 1});
  app.copy(500, 600, {.correlation = graph, .graph = 2, .graph_node = 2});
  app.launch(kernel, 100, 200, {.correlation = single});
  const Trace trace = generated.load().trace;
  std::vector<std::string> causes;
  causes.reserve(trace.ops.size());
  for (const GpuOp& op : trace.ops) causes.push_back(trace.texts[trace.calls.at(op.call).name]);
  EXPECT_EQ(causes, (std::vector<std::string>{"cuLaunchKernel", "cuGraphLaunch", "cuGraphLaunch"}));
}

TEST_F(Model, LeavesPausesOutOfRunIdleAndCallTime) {
  const auto call = app.call("cuLaunchKernel", 100, 510);
  app.overhead(OverheadKind::kMeasuring, 105, 505, call);
  app.launch(kernel, 200, 500, {.flags = format::KernelRecord::kInstrumented});
  app.launch(kernel, 600, 800, {.correlation = call});
  app.launch(kernel, 700, 900, {.stream = 8});
  const auto [trace, analysis] = generated.load(1000);
  EXPECT_EQ(analysis.times.paused, 400);
  EXPECT_EQ(analysis.times.busy, 300);
  EXPECT_EQ(analysis.times.idle, 300);
  EXPECT_EQ(analysis.times.busy_share, 0.5);
  EXPECT_EQ(analysis.activity.api_calls.at(0).total, 10);
}

TEST_F(Model, TimeOutsideCaptureWindowsIsNotIdle) {
  app.write(format::CaptureSwitch{kEpoch + 400, true});
  app.write(format::CaptureSwitch{kEpoch + 600, false});
  app.launch(kernel, 450, 700);  // outlasts the window
  const RunTimes times = generated.load(1000).analysis.times;
  EXPECT_EQ(times.idle, 50);
  EXPECT_EQ(times.run, 300);
  EXPECT_EQ(times.not_captured, 700);
  EXPECT_EQ(times.paused, 0);
}

TEST_F(Model, PairsNvtxCallsAndGivesWorkToTheRangeThatLaunchedIt) {
  const format::MarkerRecord other_domain{.domain = app.text("io")};
  app.marker(MarkerKind::kEnd, 90, "", {.range = 9, .thread = 200});  // stored before its start
  app.marker(MarkerKind::kPop, 1);
  app.marker(MarkerKind::kPush, 10, "outer");
  app.marker(MarkerKind::kPush, 20, "inner");
  app.marker(MarkerKind::kPop, 25, "", other_domain);
  app.marker(MarkerKind::kPop, 40);
  app.marker(MarkerKind::kPop, 70);
  app.marker(MarkerKind::kStart, 80, "handed over", {.range = 9});
  app.marker(MarkerKind::kMark, 85, "moment");
  app.marker(MarkerKind::kPush, 95, "left open");
  app.launch(kernel, 100, 110, {.correlation = app.call("cuLaunchKernel", 30, 31)});
  app.launch(kernel, 110, 130, {.correlation = app.call("cuLaunchKernel", 50, 51)});
  app.launch(kernel, 130, 170, {.correlation = app.call("cuLaunchKernel", 30, 31, 200)});
  const auto [trace, analysis] = generated.load(1000);

  std::map<std::string, std::pair<Time, Time>> host_and_gpu;
  for (const RangeTotal& range : analysis.activity.ranges) {
    host_and_gpu[trace.texts[range.text]] = {range.total.value_or(-1), range.gpu_time};
  }
  EXPECT_EQ(host_and_gpu, (decltype(host_and_gpu){{"outer", {60, 30}},
                                                  {"inner", {20, 10}},
                                                  {"handed over", {10, 0}},
                                                  {"moment", {0, 0}},
                                                  {"left open", {905, 0}}}));
  EXPECT_EQ(trace.unmatched_range_ends, 2);
  EXPECT_EQ(analysis.activity.unclosed_ranges, 1);
  EXPECT_EQ(trace.texts[trace.ranges.at(trace.range_of(trace.calls[0])).text], "inner");
  EXPECT_EQ(trace.texts[trace.ranges.at(trace.range_of(trace.calls[1])).text], "outer");
  EXPECT_EQ(trace.range_of(trace.calls[2]), kNone);
}

TEST_F(Model, FollowsDeviceMemory) {
  using format::MemoryKind;
  app.write(std::vector<format::AllocationRecord>{
      {kEpoch + 30, 0xA000, 0, 0, 0, MemoryKind::kDevice, 1},
      {kEpoch + 10, 0xA000, 100, 0, 0, MemoryKind::kDevice},
      {kEpoch + 20, 0xB000, 50, 0, 0, MemoryKind::kDevice},
      {kEpoch + 25, 0xC000, 999, 0, 0, MemoryKind::kPinned},
      {kEpoch + 40, 0xD000, 999, 0, 0, MemoryKind::kDevice, 1}});
  const auto [trace, analysis] = generated.load();
  std::vector<std::int64_t> levels;
  for (const MemoryLevel& level : trace.gpus.at(0).memory) levels.push_back(level.bytes);
  EXPECT_EQ(levels, (std::vector<std::int64_t>{100, 150, 50, 0}));
  EXPECT_EQ(analysis.times.gpus[0].peak_memory_bytes, 150);
}

TEST_F(Model, AddsUpThePiecesOfAGraphsMemoryThoughTheyHaveNoAddress) {
  constexpr auto kDevice = format::MemoryKind::kDevice;
  app.write(std::vector<format::AllocationRecord>{{kEpoch + 10, 0, 32, 0, 0, kDevice, 0},
                                                  {kEpoch + 11, 0, 32, 0, 0, kDevice, 0},
                                                  {kEpoch + 20, 0, 32, 0, 0, kDevice, 1}});
  const auto [trace, analysis] = generated.load();
  std::vector<std::int64_t> levels;
  for (const MemoryLevel& level : trace.gpus.at(0).memory) levels.push_back(level.bytes);
  EXPECT_EQ(levels, (std::vector<std::int64_t>{32, 64, 32, 0}));
}

TEST_F(Model, TotalsSyncsAndUnifiedMemory) {
  const auto wait = app.call("cuStreamSynchronize", 10, 90);
  app.record(format::SyncRecord{kEpoch + 10, kEpoch + 90, wait, format::SyncKind::kStream, 1, 7});
  using Kind = format::UnifiedMemoryKind;
  app.write(std::vector<format::UnifiedMemoryRecord>{
      {kEpoch + 1, kEpoch + 4, 0, 4096, Kind::kMigrationHtoD},
      {kEpoch + 5, kEpoch + 9, 0, 8192, Kind::kMigrationHtoD},
      {kEpoch + 1, kEpoch + 1, 0, 3, Kind::kCpuFault}});
  const Activity activity = generated.load().analysis.activity;
  EXPECT_EQ(activity.syncs.at(0).total, 80);
  EXPECT_EQ(activity.unified_memory.at(0).amount, 12288);
  EXPECT_EQ(activity.unified_memory.at(0).total, 7);
  EXPECT_FALSE(activity.unified_memory.at(1).amount_is_bytes);
}

TEST_F(Model, TimelineSpillsOverlapsAndDescribesEvents) {
  app.marker(MarkerKind::kPush, 10, "outer\n");
  app.marker(MarkerKind::kPush, 10, "inner");
  app.marker(MarkerKind::kPop, 20);
  app.marker(MarkerKind::kPop, 90);
  app.overhead(OverheadKind::kMeasuring, 40, 50);
  app.launch(kernel, 100, 300, {.correlation = app.call("cuLaunchKernel", 30, 60)});
  app.launch(kernel, 200, 400);
  app.launch(kernel, 300, 500);
  app.launch(kernel, 900, 800);
  app.copy(0, 50, {.stream = 9, .kind = format::CopyKind::kHtoD});
  app.measure(kernel, Code().line(3).store(32, 4));
  const auto [trace, analysis] = generated.load();
  const std::vector<Track> tracks = build_timeline(trace);

  std::vector<std::pair<std::string, std::size_t>> lanes;
  lanes.reserve(tracks.size());
  for (const Track& track : tracks) lanes.emplace_back(track.label, track.lanes.size());
  ASSERT_EQ(lanes, (decltype(lanes){{"Profiler pauses", 1},
                                    {"Thread 100 NVTX", 2},
                                    {"Thread 100 API", 1},
                                    {"Default stream", 2},
                                    {"Stream 9", 1}}));
  EXPECT_EQ(tracks[3].lanes[0].size(), 2);
  EXPECT_EQ(event_name({trace, analysis}, {tracks[1].kind, tracks[1].lanes[1].row(0)}), "inner");

  const EventDescription launch =
      describe_event({trace, analysis}, {tracks[3].kind, tracks[3].lanes[0].row(0)});
  std::map<std::string, std::string> details;
  for (const Detail& detail : launch.details) details[detail.name] = detail.value;
  EXPECT_EQ(launch.name, "step");
  EXPECT_EQ(launch.flag, Severity::kWarning);
  EXPECT_EQ(details["duration"], "200 ns");
  EXPECT_EQ(details["NVTX range"], "outer\\n");
  EXPECT_EQ(describe_event({trace, analysis}, {tracks[2].kind, 0}).details.at(1).value,
            "20 ns, without 10 ns of pauses");
  EXPECT_FALSE(describe_event({trace, analysis}, {tracks[4].kind, tracks[4].lanes[0].row(0)}).flag);
}

TEST(Lanes, BusyTimeAgreesWithCountingEachNanosecond) {
  std::mt19937 random(1);
  Lane lane;
  std::vector<Span> spans;
  std::vector<int> covered;
  for (Index row = 0; row < 200; ++row) {
    covered.insert(covered.end(), random() % 4, 0);
    const Time start = std::ssize(covered);
    covered.insert(covered.end(), random() % 5, 1);
    lane.append(spans.emplace_back(Span{start, std::ssize(covered)}), row);
  }
  const SpanSet set(spans);
  for (int query = 0; query < 2000; ++query) {
    const auto from = static_cast<Time>(random() % covered.size());
    const auto to = from + static_cast<Time>(random() % (covered.size() - from + 1));
    const Time expected = std::count(covered.begin() + from, covered.begin() + to, 1);
    ASSERT_EQ(lane.busy({from, to}), expected);
    ASSERT_EQ(set.overlap({from, to}), expected);
    ASSERT_EQ(SpanSet({{from, to}}).without(set).total(), to - from - expected);
  }
}

void expect_queries_agree_with_a_scan(const Lane& lane, Span window, Time tolerance) {
  std::vector<std::size_t> touching;
  Time busy = 0;
  Time nearest = INT64_MAX;
  const auto distance = [&](Span span) {
    return std::max({Time{0}, span.start - window.start, window.start - span.end});
  };
  for (std::size_t position = 0; position < lane.size(); ++position) {
    const Span span = lane.span(position);
    nearest = std::min(nearest, distance(span));
    if (span.end < window.start || span.start > window.end) continue;
    touching.push_back(position);
    busy += std::min(span.end, window.end) - std::max(span.start, window.start);
  }
  ASSERT_EQ(lane.busy(window), busy);
  const auto [first, last] = lane.touching(window);
  ASSERT_EQ(last - first, touching.size());
  ASSERT_TRUE(touching.empty() || touching.front() == first);
  const std::optional<std::size_t> hit = lane.hit(window.start, tolerance);
  ASSERT_EQ(hit ? distance(lane.span(*hit)) : -1, nearest <= tolerance ? nearest : -1);
}

TEST_F(Model, TimelineOfRandomWorkAgreesWithBruteForce) {
  constexpr Time kLength = 5000;
  std::mt19937 random(2);
  std::vector<format::KernelRecord> records(900);
  std::vector<bool> covered(kLength + 40);
  for (format::KernelRecord& record : records) {
    const std::uint64_t start = random() % kLength;
    const std::uint64_t end = start + random() % 4 * (random() % 12);
    record = {kEpoch + start, kEpoch + end, 0, kernel.id, static_cast<std::uint32_t>(random() % 3)};
    std::fill(covered.begin() + start, covered.begin() + end, true);
  }
  app.write(records);
  const auto [trace, analysis] = generated.load();
  EXPECT_EQ(analysis.times.busy, std::count(covered.begin(), covered.end(), true));

  std::vector<int> placed(records.size());
  for (const Track& track : build_timeline(trace)) {
    for (const Lane& lane : track.lanes) {
      for (std::size_t position = 0; position < lane.size(); ++position) {
        const GpuOp& op = trace.ops.at(lane.row(position));
        ++placed[lane.row(position)];
        ASSERT_TRUE(op.span == lane.span(position) && op.stream == track.owner);
        ASSERT_TRUE(position == 0 || lane.span(position - 1).end <= op.span.start);
      }
      for (int query = 0; query < 300; ++query) {
        const Time start = static_cast<Time>(random() % (kLength + 200)) - 100;
        const auto width = static_cast<Time>(random() % (query % 2 == 0 ? 10 : kLength));
        ASSERT_NO_FATAL_FAILURE(
            expect_queries_agree_with_a_scan(lane, {start, start + width}, query % 20));
      }
    }
  }
  EXPECT_EQ(placed, std::vector<int>(records.size(), 1));
}

TEST(Lanes, HitsTheNearestIntervalWithinTolerance) {
  Lane lane;
  EXPECT_FALSE(lane.hit(5, 100));
  lane.append({10, 20}, 0);
  lane.append({40, 40}, 1);
  EXPECT_EQ(lane.hit(15), 0);
  EXPECT_FALSE(lane.hit(30, 9));
  EXPECT_EQ(lane.hit(31, 9), 1);
  EXPECT_EQ(lane.hit(-5, 15), 0);
  EXPECT_EQ(lane.busy({-100, 100}), 10);
  EXPECT_EQ(lane.touching({21, 50}), (std::pair<std::size_t, std::size_t>(1, 2)));
}

}  // namespace
}  // namespace gprof::testing
