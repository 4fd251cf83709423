// Kernels' figures from made-up bursts of live counters.
#include <gmock/gmock.h>

#include <functional>

#include "analyzer/job/job.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

using format::LiveFigure;
using format::LiveSampleRecord;

constexpr std::uint64_t kLiveSampleNs = 2000;
constexpr std::uint64_t kSampledFrom = 1'000'000;
constexpr std::uint64_t kSampledNs = 40'000;
constexpr double kBytesInSample = 4 << 20;

using BurstChange = std::function<void(GeneratedProcess&, std::vector<LiveSampleRecord>&)>;

// One launch of 40 us in the middle of a burst of 120 us, with the tensor cores at 90%.
analyzer::Job sampled_job(const BurstChange& change = [](auto&, auto&) {}) {
  GeneratedTrace trace;
  GeneratedProcess& app = trace.process({.pid = 41, .host = "here", .name = "app"}, hopper());
  app.launch(app.shape("gemm"), kSampledFrom, kSampledFrom + kSampledNs);
  std::vector<LiveSampleRecord> burst;
  for (std::uint64_t time = kSampledFrom - kSampledNs; time < kSampledFrom + 2 * kSampledNs;
       time += kLiveSampleNs) {
    const double works = time >= kSampledFrom && time < kSampledFrom + kSampledNs ? 1 : 0;
    LiveSampleRecord& sample =
        burst.emplace_back(LiveSampleRecord{.start = kEpoch + time,
                                            .end = kEpoch + time + kLiveSampleNs,
                                            .flags = LiveSampleRecord::kFine});
    sample.set(LiveFigure::kSms, works);
    sample.set(LiveFigure::kTensor, 0.9 * works);
    sample.set(LiveFigure::kDramRead, kBytesInSample * works);
    sample.set(LiveFigure::kDramWritten, 0);
  }
  change(app, burst);
  app.write_from_outside(burst);
  return analyzer::analyze_job(trace.finish(2 * kSampledFrom));
}

bool has_live_figures(const BurstChange& change) {
  return sampled_job(change).analysis.kernels.front().main_shape().live.has_value();
}

TEST(LiveCounters, ALoneLaunchGetsItsVerdictWithNoReplay) {
  const analyzer::ShapeStats shape = sampled_job().analysis.kernels.front().main_shape();
  EXPECT_EQ(shape.verdict.limit, analyzer::GpuUnit::kTensor);
  EXPECT_DOUBLE_EQ(*shape.verdict.busy_share(analyzer::GpuUnit::kTensor), 0.9);
  EXPECT_DOUBLE_EQ(*shape.verdict.bandwidth, kBytesInSample / kLiveSampleNs * 1e9);
  EXPECT_FALSE(shape.verdict.busy_share(analyzer::GpuUnit::kL2));
}

TEST(LiveCounters, NoSampleIsSharedOutAmongKernelsThatOverlap) {
  EXPECT_FALSE(has_live_figures([](GeneratedProcess& app, auto&) {
    app.launch(app.shape("other"), kSampledFrom + 10'000, kSampledFrom + 15'000);
  }));
}

TEST(LiveCounters, WorkThatIsNotInTheTraceSpoilsItsBurst) {
  EXPECT_FALSE(
      has_live_figures([](auto&, auto& burst) { burst.front().set(LiveFigure::kSms, 1); }));
  EXPECT_FALSE(has_live_figures(
      [](auto&, auto& burst) { burst.back().flags |= LiveSampleRecord::kSwitched; }));
}

TEST(LiveCounters, APartOfOneLaunchDoesNotSpeakForIt) {
  EXPECT_FALSE(has_live_figures([](auto&, auto& burst) { burst.resize(burst.size() / 2); }));
}

}  // namespace
}  // namespace gprof::testing
