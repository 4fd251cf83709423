#include "analyzer/stats/kernel_stats.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/shape_measurements.h"
#include "analyzer/stats/statistics.h"

namespace gprof::analyzer {
namespace {

void set_resources(const Trace& trace, ShapeStats& stats) {
  const LaunchConfig& config = trace.configs[stats.configs.front()];
  stats.known_resources = trace.known_resources(stats.configs.front());
  stats.is_debug_build = (config.launch.flags & format::LaunchShape::kDebugBuild) != 0;
  stats.launches_work = (config.launch.flags & format::LaunchShape::kLaunchesWork) != 0;
  // The warps of the kernels that it launched are in that figure too.
  if (stats.launches_work && stats.counters) stats.counters->achieved_occupancy.reset();
  if (const std::optional<double> share = trace.stated_occupancy(stats.configs.front());
      share > 0) {
    stats.occupancy = Occupancy{.share = *share};
  }
  if (!config.known) return;
  const format::LaunchShape& launch = config.launch;
  stats.resources = {launch.registers_per_thread, launch.static_shared_bytes,
                     launch.dynamic_shared_bytes, launch.local_bytes_per_thread};
  stats.occupancy = occupancy_of(trace.gpus[config.gpu].info, launch);
}

std::optional<Time> untraced_median(const Trace& trace, const ShapeStats& shape) {
  for (const Index config : shape.configs) {
    const std::optional<Time> cost = trace.configs[config].tracing_cost;
    if (cost && shape.timing.work_median > cost) return *shape.timing.work_median - *cost;
  }
  return std::nullopt;
}

// Launches of one shape may do unlike work. Only those count that take as long as the one that was
// replayed, or else as those that take most of its time.
std::optional<LiveTotal> live_total_of(const LaunchTotals& launches, const ShapeStats& shape) {
  constexpr double kMostUnlike = 1.25;
  const Tally& main = launches.configs[shape.configs.front()];
  const double typical =
      shape.counters && shape.counters->traced
          ? static_cast<double>(*shape.counters->traced)
          : static_cast<double>(main.total.value_or(0)) / static_cast<double>(main.count);
  LiveTotal sum;
  for (const Index config : shape.configs) {
    if (config >= launches.live.size() || launches.live[config].launches == 0) continue;
    const double duration = launches.live[config].mean_duration();
    if (duration < kMostUnlike * typical && typical < kMostUnlike * duration)
      sum.add(launches.live[config]);
  }
  return sum.speaks_for_kernel() ? std::optional(sum) : std::nullopt;
}

constexpr auto kByTime = [](const auto& stats) {
  return std::pair(stats.timing.work(), stats.timing.launches);
};

void add_timing(Timing& sum, const Timing& more) {
  sum.launches += more.launches;
  sum.estimated_launches += more.estimated_launches;
  sum.graph_launches += more.graph_launches;
  if (more.median) {
    Tally::add_time(sum.total, more.total);
  } else {
    sum.add_stated(more);
  }
  add_capped(sum.waiting, more.waiting);
}

KernelStats sum_shapes(Index kernel, const std::vector<ShapeLaunches*>& shapes) {
  KernelStats stats{.kernel = kernel};
  std::vector<const Spread*> spreads;
  std::vector<const Spread*> judged;
  for (ShapeLaunches* shape : shapes) {
    add_timing(stats.timing, shape->stats.timing);
    add_timing(stats.judged, shape->stats.judged);
    if (shape->stats.timing.median) spreads.push_back(&shape->spread);
    if (shape->stats.judged.median) judged.push_back(&shape->of_judged());
    stats.shapes.push_back(std::move(shape->stats));
  }
  if (!spreads.empty()) stats.timing.set_spread(Spread::of_all(spreads));
  if (stats.judged.launches == stats.timing.launches) {
    stats.judged = stats.timing;
  } else if (!judged.empty()) {
    stats.judged.set_spread(Spread::of_all(judged));
  }
  std::ranges::stable_sort(stats.shapes, std::greater(), [](const ShapeStats& shape) {
    return std::tuple(shape.judged.work(), shape.judged.launches > 0, !shape.is_rejected,
                      kByTime(shape));
  });
  return stats;
}

}  // namespace

std::optional<double> ShapeStats::main_sample_share(const Trace& trace) const {
  if (source_samples.empty()) return std::nullopt;
  const WeightedSample& main = source_samples.front();
  if (!trace.source_samples[main.sample].launch.replay) return std::nullopt;
  return share_of(main.time.value_or(0), basis_of(*this).work().value_or(0));
}

std::optional<double> ShapeStats::achieved_occupancy() const {
  return counters ? counters->achieved_occupancy : std::nullopt;
}

std::optional<std::uint64_t> ShapeStats::instructions() const {
  if (counters && counters->instructions) return counters->instructions;
  return source ? source->known(&SourceCounts::executed) : std::nullopt;
}

std::optional<double> ShapeStats::efficiency(Access access) const {
  const std::optional<SourceCounts>& counts = source ? source : summed_source;
  return counts && counts->is_whole(access) ? counts->traffic(access).efficiency() : std::nullopt;
}

std::optional<double> ShapeStats::active_lanes() const {
  const std::optional<SourceCounts>& counts = source ? source : summed_source;
  return counts ? counts->active_lanes() : std::nullopt;
}

Time KernelStats::time_with(Time ShapeStats::*measured) const {
  Time time = 0;
  for (const ShapeStats& shape : shapes) {
    if (shape.judged.launches > 0 || judged.launches == 0) add_capped(time, shape.*measured);
  }
  return time;
}

std::vector<KernelStats> kernel_stats(const Trace& trace, const LaunchTotals& launches) {
  std::vector<ShapeLaunches> shapes = gather_launches(trace, launches);
  add_measurements(trace, launches, shapes);
  std::vector<std::vector<ShapeLaunches*>> by_kernel(trace.kernels.size());
  for (ShapeLaunches& shape : shapes) {
    if (shape.stats.timing.launches == 0) continue;
    set_resources(trace, shape.stats);
    shape.stats.untraced_median = untraced_median(trace, shape.stats);
    shape.stats.live = live_total_of(launches, shape.stats);
    shape.stats.verdict = verdict_of(trace, shape.stats);
    by_kernel[trace.shapes[shape.stats.shape].kernel].push_back(&shape);
  }

  std::vector<KernelStats> kernels;
  for (Index kernel = 0; kernel < by_kernel.size(); ++kernel) {
    if (by_kernel[kernel].empty()) continue;
    kernels.push_back(sum_shapes(kernel, by_kernel[kernel]));
    kernels.back().slow_first_launch = launches.first_launches[kernel];
  }
  const Time total = total_kernel_time(kernels).value_or(0);
  const Time judged = judged_kernel_time(kernels);
  for (KernelStats& kernel : kernels) {
    kernel.share = share_of(kernel.timing.work(), total);
    kernel.judged_share = share_of(kernel.judged.launches == 0 ? 0 : kernel.judged.work(), judged);
  }
  std::ranges::stable_sort(kernels, std::greater(), kByTime);
  return kernels;
}

Time time_with(const std::vector<KernelStats>& kernels, Time ShapeStats::*measured) {
  Time time = 0;
  for (const KernelStats& kernel : kernels) {
    if (kernel.judged.launches > 0) add_capped(time, kernel.time_with(measured));
  }
  return time;
}

std::optional<Time> total_kernel_time(const std::vector<KernelStats>& kernels) {
  if (kernels.empty()) return 0;
  std::optional<Time> total;
  for (const KernelStats& kernel : kernels) Tally::add_time(total, kernel.timing.work());
  return total;
}

Time judged_kernel_time(const std::vector<KernelStats>& kernels) {
  Time total = 0;
  for (const KernelStats& kernel : kernels) add_capped(total, kernel.judged.work().value_or(0));
  return total;
}

}  // namespace gprof::analyzer
