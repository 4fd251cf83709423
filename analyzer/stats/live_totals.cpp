#include "analyzer/stats/live_totals.h"

#include <algorithm>

#include "analyzer/stats/gpu_state.h"
#include "analyzer/stats/steps/steps.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// The samples at a launch's two ends are partly its neighbours', which takes 2 us of 20 to weigh
// under 5%.
constexpr Time kShortestLiveLaunch = 16'000;
constexpr Time kLongestGapInBurst = 50'000;
// The samples and the launches are timed by two processes.
constexpr Time kLiveClockError = 3000;
constexpr double kMostUnknownActivity = 0.02;
constexpr double kMostOverlapOfLoneLaunch = 0.01;

struct Burst {
  std::span<const LiveSample> samples;
  Span span;
  std::vector<const GpuOp*> ops;  // by start
};

std::vector<Burst> bursts_of(const Gpu& gpu) {
  std::vector<Burst> bursts;
  for (const LiveSample& sample : gpu.bursts) {
    const Span span = span_of(sample);
    if (bursts.empty() || span.start - bursts.back().span.end > kLongestGapInBurst)
      bursts.push_back({{&sample, 0}, span});
    Burst& burst = bursts.back();
    burst.samples = {burst.samples.data(), &sample + 1};
    burst.span.end = std::max(burst.span.end, span.end);
  }
  return bursts;
}

// Else another process worked too, or work was not recorded, or the clocks disagree.
bool shows_only_known_work(const Burst& burst) {
  const auto has_switched = [](const LiveSample& one) { return (one.flags & one.kSwitched) != 0; };
  if (std::ranges::any_of(burst.samples, has_switched)) return false;
  std::vector<Span> spans;
  spans.reserve(burst.ops.size());
  for (const GpuOp* op : burst.ops)
    spans.push_back({op->span.start - kLiveClockError, op->span.end + kLiveClockError});
  const SpanSet known(std::move(spans));
  double all = 0;
  double unknown = 0;
  for (const LiveSample& sample : burst.samples) {
    const double active = sample.get(LiveFigure::kSms).value_or(0);
    all += active;
    if (known.overlap(span_of(sample)) == 0) unknown += active;
  }
  return unknown <= kMostUnknownActivity * all;
}

void add_lone_launches(const Trace& trace, const Steps& steps, const Burst& burst,
                       std::vector<LiveTotal>& totals) {
  Time reached = 0;
  for (std::size_t at = 0; at < burst.ops.size(); ++at) {
    const GpuOp& op = *burst.ops[at];
    Time overlap = std::max<Time>(reached - op.span.start, 0);
    if (at + 1 < burst.ops.size())
      overlap += std::max<Time>(op.span.end - burst.ops[at + 1]->span.start, 0);
    reached = std::max(reached, op.span.end);
    const auto duration = static_cast<double>(op.span.duration());
    if (op.kind != OpKind::kKernel || op.span.duration() < kShortestLiveLaunch ||
        static_cast<double>(overlap) > kMostOverlapOfLoneLaunch * duration ||
        steps.set_apart(trace, op) != SetApart::kNo) {
      continue;
    }
    LiveTotal own;
    own.add(burst.samples, op.span);
    own.launches = own.time / duration;
    totals[op.detail].add(own);
  }
}

}  // namespace

void LiveTotal::add(std::span<const LiveSample> samples, Span span) {
  auto sample = std::ranges::upper_bound(samples, span.start, {},
                                         [](const LiveSample& one) { return span_of(one).start; });
  if (sample != samples.begin()) --sample;
  for (; sample != samples.end() && span_of(*sample).start < span.end; ++sample) {
    const Span own = span_of(*sample);
    const auto part =
        static_cast<double>(std::min(own.end, span.end) - std::max(own.start, span.start));
    if (part <= 0) continue;
    time += part;
    for (std::size_t at = 0; at < amounts.size(); ++at) {
      const auto figure = static_cast<LiveFigure>(at);
      const std::optional<double> value = sample->get(figure);
      if (!value) continue;
      amounts[at] += *value * part / (is_share(figure) ? 1 : static_cast<double>(own.duration()));
      times[at] += part;
    }
  }
}

void LiveTotal::add(const LiveTotal& more) {
  time += more.time;
  launches += more.launches;
  for (std::size_t at = 0; at < amounts.size(); ++at) {
    amounts[at] += more.amounts[at];
    times[at] += more.times[at];
  }
}

std::optional<double> LiveTotal::mean(LiveFigure figure) const {
  const auto at = static_cast<std::size_t>(figure);
  if (times[at] == 0) return std::nullopt;
  return amounts[at] / times[at] * (is_share(figure) ? 1 : 1e9);
}

std::optional<double> LiveTotal::dram_bandwidth() const {
  const std::optional<double> read = mean(LiveFigure::kDramRead);
  const std::optional<double> written = mean(LiveFigure::kDramWritten);
  return read && written ? std::optional(*read + *written) : std::nullopt;
}

bool LiveTotal::speaks_for_kernel() const {
  constexpr double kTimeOfSeveralBursts = 20e6;
  return launches >= 0.99 || time >= kTimeOfSeveralBursts;
}

std::vector<LiveTotal> live_totals(const Trace& trace, const Steps& steps) {
  if (std::ranges::all_of(trace.gpus, [](const Gpu& gpu) { return gpu.bursts.empty(); })) return {};
  std::vector<std::vector<Burst>> bursts;
  bursts.reserve(trace.gpus.size());
  for (const Gpu& gpu : trace.gpus) bursts.push_back(bursts_of(gpu));
  std::vector<std::size_t> cursors(bursts.size());
  for (const GpuOp& op : trace.ops) {
    if (!is_timed(op)) continue;
    const Index gpu = trace.context_of(op).gpu;
    std::vector<Burst>& own = bursts[gpu];
    std::size_t& first = cursors[gpu];
    while (first < own.size() && own[first].span.end <= op.span.start) ++first;
    for (std::size_t at = first; at < own.size() && own[at].span.start < op.span.end; ++at)
      own[at].ops.push_back(&op);
  }
  std::vector<LiveTotal> totals(trace.configs.size());
  for (const std::vector<Burst>& own : bursts) {
    for (const Burst& burst : own) {
      if (shows_only_known_work(burst)) add_lone_launches(trace, steps, burst, totals);
    }
  }
  return totals;
}

std::optional<double> tensor_share(const Gpu& gpu, const SpanSet& judged, Time step) {
  // Either must span several steps, to see all phases of one.
  constexpr double kLeastSteps = 4;
  constexpr double kLeastCoarseTime = 500e6;
  constexpr double kLeastFineTime = 20e6;
  LiveTotal coarse;
  for (const LiveSample& sample : gpu.use) {
    const Span span = span_of(sample);
    if (is_judged_reading(judged, span)) coarse.add({&sample, 1}, span);
  }
  LiveTotal fine;
  for (const Span& span : judged.spans()) fine.add(gpu.bursts, span);
  const double steps = kLeastSteps * static_cast<double>(step);
  if (coarse.time >= std::max(kLeastCoarseTime, steps)) return coarse.mean(LiveFigure::kTensor);
  if (fine.time >= std::max(kLeastFineTime, steps)) return fine.mean(LiveFigure::kTensor);
  return std::nullopt;
}

}  // namespace gprof::analyzer
