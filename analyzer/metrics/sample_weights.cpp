#include "analyzer/metrics/sample_weights.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/metrics/statistics.h"
#include "collector/format/likeness.h"

namespace gprof::analyzer {
namespace {

// Smaller is nearer.
auto distance(const MeasuredLaunch& measured, const GpuOp& op, Time duration) {
  const auto ours = static_cast<double>(duration) + 1;
  const auto theirs = static_cast<double>(measured.duration.value_or(0)) + 1;
  return std::tuple(measured.start != op.span.start, std::max(ours / theirs, theirs / ours));
}

// The measurements that may speak for the launches of one config, as positions among all.
struct Speakers {
  std::vector<Index> own;     // of its class
  std::vector<Index> others;  // of classes that can't be told from it but by their durations
};

bool is_vague(const format::LaunchShape& launch) {
  return launch.arguments == 0 || (launch.flags & launch.kArgumentsVary) != 0;
}

Speakers speakers_for(const Trace& trace, Index config, const std::vector<Index>& of_shape,
                      const std::vector<const MeasuredLaunch*>& samples) {
  const format::LaunchShape& launch = trace.configs[config].launch;
  Speakers speakers;
  for (const Index sample : of_shape) {
    const format::LaunchShape& measured = trace.configs[samples[sample]->config].launch;
    if (samples[sample]->config == config ||
        (launch.arguments != 0 && launch.arguments == measured.arguments)) {
      speakers.own.push_back(sample);
    } else if (samples[sample]->replay ? is_vague(launch) || is_vague(measured)
                                       : sample == of_shape.front()) {
      speakers.others.push_back(sample);
    }
  }
  return speakers;
}

Index nearest(const std::vector<Index>& speakers, const std::vector<const MeasuredLaunch*>& samples,
              const GpuOp& op, Time duration, bool arguments_differ) {
  Index best = kNone;
  for (const Index sample : speakers) {
    const MeasuredLaunch& measured = *samples[sample];
    if (measured.replay && !format::speaks_for(*measured.replay, duration, arguments_differ)) continue;
    if (best == kNone || distance(measured, op, duration) < distance(*samples[best], op, duration)) {
      best = sample;
    }
  }
  return best;
}

}  // namespace

std::vector<WeightedSample> weigh_samples(const Trace& trace,
                                          const std::vector<const MeasuredLaunch*>& samples,
                                          const std::vector<std::optional<Time>>& medians) {
  // Far more than any budget measures of one shape, and it bounds the work for each launch.
  constexpr std::size_t kMostOfOneShape = 1024;
  std::vector<WeightedSample> weighted(samples.size());
  std::vector<std::vector<Index>> by_shape(trace.shapes.size());
  for (Index sample = 0; sample < samples.size(); ++sample) {
    weighted[sample].sample = sample;
    if (samples[sample] == nullptr) continue;
    std::vector<Index>& of_shape = by_shape[trace.configs[samples[sample]->config].shape];
    if (of_shape.size() < kMostOfOneShape) of_shape.push_back(sample);
  }
  if (weighted.empty()) return weighted;
  std::vector<Speakers> by_config;
  by_config.reserve(trace.configs.size());
  for (Index config = 0; config < trace.configs.size(); ++config) {
    by_config.push_back(speakers_for(trace, config, by_shape[trace.configs[config].shape], samples));
  }

  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel || !(op.instrumented || op.span.valid())) continue;
    const std::optional<Time> duration =
        op.instrumented ? medians[trace.shape_of(op)] : op.span.duration();
    if (!duration) continue;
    const Speakers& speakers = by_config[op.detail];
    Index owner = nearest(speakers.own, samples, op, *duration, is_vague(trace.configs[op.detail].launch));
    if (owner == kNone) owner = nearest(speakers.others, samples, op, *duration, true);
    if (owner != kNone) Tally::add_time(weighted[owner].time, duration);
  }
  std::erase_if(weighted, [&](const WeightedSample& each) { return samples[each.sample] == nullptr; });
  std::ranges::stable_sort(weighted, std::greater(), &WeightedSample::time);
  return weighted;
}

}  // namespace gprof::analyzer
