#include "analyzer/metrics/sample_weights.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/metrics/statistics.h"

namespace gprof::analyzer {
namespace {

// Smaller is nearer.
auto distance(const MeasuredLaunch& measured, const GpuOp& op, Time duration) {
  const auto ours = static_cast<double>(duration) + 1;
  const auto theirs = static_cast<double>(measured.duration.value_or(0)) + 1;
  return std::tuple(measured.start != op.span.start, std::max(ours / theirs, theirs / ours));
}

}  // namespace

std::vector<WeightedSample> weigh_samples(const Trace& trace,
                                          const std::vector<const MeasuredLaunch*>& samples,
                                          const std::vector<std::optional<Time>>& medians) {
  std::vector<WeightedSample> weighted;
  std::vector<std::vector<Index>> by_config(trace.configs.size());  // positions in `weighted`
  std::vector<Index> first_by_shape(trace.shapes.size(), kNone);
  for (Index sample = 0; sample < samples.size(); ++sample) {
    if (samples[sample] == nullptr) continue;
    const auto position = static_cast<Index>(weighted.size());
    const Index config = samples[sample]->config;
    by_config[config].push_back(position);
    Index& first = first_by_shape[trace.configs[config].shape];
    first = std::min(first, position);
    weighted.push_back({sample});
  }
  if (weighted.empty()) return weighted;

  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel || !(op.instrumented || op.span.valid())) continue;
    const Index shape = trace.shape_of(op);
    const std::optional<Time> duration = op.instrumented ? medians[shape] : op.span.duration();
    Index owner = first_by_shape[shape];
    if (owner == kNone || !duration) continue;
    if (const std::vector<Index>& own = by_config[op.detail]; !own.empty()) {
      owner = std::ranges::min(own, {}, [&](Index position) {
        return distance(*samples[weighted[position].sample], op, *duration);
      });
    }
    Tally::add_time(weighted[owner].time, duration);
  }
  std::ranges::stable_sort(weighted, std::greater(), &WeightedSample::time);
  return weighted;
}

}  // namespace gprof::analyzer
