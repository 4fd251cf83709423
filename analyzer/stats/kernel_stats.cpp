#include "analyzer/stats/kernel_stats.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <tuple>

#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/sample_weights.h"
#include "analyzer/stats/statistics.h"
#include "collector/format/likeness.h"

namespace gprof::analyzer {
namespace {

constexpr double kLargestCount = 1e19;  // fits in 64 bits
constexpr double kMostBusy = 1.1;

struct ShapeLaunches {
  ShapeStats stats;
  std::vector<const LaunchClass*> classes;
  Spread spread;
  std::optional<Spread> judged_spread;  // if any launch is set apart

  [[nodiscard]] const Spread& of_judged() const { return judged_spread ? *judged_spread : spread; }
};

bool is_judged(const LaunchClass* one) {
  return one->set_apart == SetApart::kNo;
}

// Sets `timing`. Launches that were measured in place count as the median of the others.
Spread time_classes(const std::vector<const LaunchClass*>& classes, Timing& timing) {
  std::vector<const Spread*> spreads;
  std::uint64_t instrumented = 0;
  for (const LaunchClass* one : classes) {
    timing.launches += one->launches;
    timing.graph_launches += one->graph_launches;
    timing.add_stated(one->stated);
    add_capped(timing.waiting, one->waiting);
    instrumented += one->instrumented;
    spreads.push_back(&one->spread);
  }
  Spread spread = Spread::of_all(spreads);
  if (timing.total) return spread;  // from a summary
  timing.set_spread(spread);
  if (!timing.median) return spread;
  timing.total = spread.recorded.total();
  timing.estimated_launches = instrumented;
  for (std::uint64_t launch = 0; launch < instrumented; ++launch)
    add_capped(*timing.total, *timing.median);
  return spread;
}

void set_times(ShapeLaunches& shape) {
  ShapeStats& stats = shape.stats;
  shape.spread = time_classes(shape.classes, stats.timing);
  stats.was_slowed = std::ranges::any_of(shape.classes, &LaunchClass::instrumented);
  if (std::ranges::all_of(shape.classes, is_judged)) {
    stats.judged = stats.timing;
    return;
  }
  const bool is_start_up = std::ranges::all_of(
      shape.classes, [](const LaunchClass* one) { return one->set_apart == SetApart::kStartUp; });
  std::vector<const LaunchClass*> judged;
  std::ranges::copy_if(shape.classes, std::back_inserter(judged), is_judged);
  shape.judged_spread = time_classes(judged, stats.judged);
  stats.is_rejected = judged.empty() && !is_start_up;
  if (!judged.empty()) shape.classes = std::move(judged);
}

// Each keeps the classes that its figures go by: the judged ones, if it has any.
std::vector<ShapeLaunches> gather_launches(const Trace& trace, const LaunchTotals& launches) {
  std::vector<ShapeLaunches> shapes(trace.shapes.size());
  const std::vector<Tally>& configs = launches.configs;
  std::vector<bool> has_judged(configs.size());
  for (const LaunchClass& one : launches.classes) {
    shapes[trace.configs[one.config].shape].classes.push_back(&one);
    if (is_judged(&one)) has_judged[one.config] = true;
  }
  for (Index config = 0; config < configs.size(); ++config) {
    if (configs[config].count == 0) continue;
    shapes[trace.configs[config].shape].stats.configs.push_back(config);
  }
  for (Index position = 0; position < shapes.size(); ++position) {
    ShapeLaunches& shape = shapes[position];
    shape.stats.shape = position;
    set_times(shape);
    std::ranges::stable_sort(shape.stats.configs, std::greater(), [&](Index config) {
      return std::pair(shape.judged_spread && has_judged[config], configs[config].total);
    });
  }
  return shapes;
}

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

std::optional<double> if_possible(double value, double largest) {
  return value >= 0 && value <= largest ? std::optional(value) : std::nullopt;
}

Counters counters_of(const CounterSample& sample) {
  const auto value = [&](const char* name, double largest) {
    const auto found = sample.counters.find(name);
    return found == sample.counters.end() ? std::nullopt : if_possible(found->second, largest);
  };
  const auto count = [&](const char* name) -> std::optional<std::uint64_t> {
    const std::optional<double> real = value(name, kLargestCount);
    if (!real) return std::nullopt;
    return static_cast<std::uint64_t>(std::round(*real));
  };
  // Clocks that drift apart can put a saturated unit a little over its peak.
  const auto busy = [&](const char* name) -> std::optional<double> {
    const std::optional<double> share = value(name, kMostBusy);
    return share ? std::optional(std::min(*share, 1.0)) : std::nullopt;
  };
  const std::optional<double> duration = value(format::kCounterDurationNs, kLargestCount / 10);
  return {value(format::kCounterAchievedOccupancy, 1),
          count(format::kCounterInstructions),
          count(format::kCounterDramReadBytes),
          count(format::kCounterDramWriteBytes),
          duration ? std::optional<Time>(std::llround(*duration)) : std::nullopt,
          busy(format::kCounterIssueBusy),
          busy(format::kCounterL1Busy),
          busy(format::kCounterL2Busy),
          busy(format::kCounterTensorBusy),
          busy(format::kCounterFp64Busy)};
}

bool is_typical(Time measured, const ShapeStats& shape) {
  return measured >= basis_of(shape).work().value_or(0) / 2;
}

// Whether two measurements of one class whose arguments vary took as long, and yet disagree.
bool counts_vary(const Trace& trace, const ShapeStats& shape) {
  constexpr double kMostDifference = 0.1;
  const auto traffic_of = [](const SourceSample& sample) {
    const SourceCounts counts = total_counts(sample);
    return static_cast<double>(counts.global_traffic().actual) +
           static_cast<double>(counts.traffic(Access::kShared).actual);
  };
  const SourceSample& main = trace.source_samples[shape.source_samples.front().sample];
  const format::LaunchShape& launch = trace.configs[main.launch.config].launch;
  if ((launch.flags & launch.kArgumentsVary) == 0 || !main.launch.replay) return false;
  const double traffic = traffic_of(main);
  return std::ranges::any_of(shape.source_samples, [&](const WeightedSample& weighted) {
    const SourceSample& other = trace.source_samples[weighted.sample];
    return trace.configs[other.launch.config].launch.arguments == launch.arguments &&
           format::speaks_for(*main.launch.replay, other.launch.duration.value_or(0), true) &&
           std::abs(traffic_of(other) - traffic) > kMostDifference * traffic;
  });
}

class MeasurementAdder {
 public:
  MeasurementAdder(const Trace& trace, const LaunchTotals& totals,
                   std::vector<ShapeLaunches>& shapes)
      : trace_(trace), shapes_(shapes) {
    for (const LaunchClass& one : totals.classes) {
      if (!is_judged(&one)) set_apart_.push_back(&one);
    }
    medians_.reserve(shapes.size());
    for (const ShapeLaunches& shape : shapes) {
      medians_.push_back(shape.stats.timing.median);
      judged_.insert(judged_.end(), shape.classes.begin(), shape.classes.end());
    }
  }

  void add_counters() {
    std::vector<const MeasuredLaunch*> launches;
    launches.reserve(trace_.counter_samples.size());
    for (const CounterSample& sample : trace_.counter_samples) launches.push_back(&sample.launch);
    for (const WeightedSample& weighted : weigh(launches, &ShapeStats::counters_time)) {
      const CounterSample& sample = trace_.counter_samples[weighted.sample];
      ShapeStats& stats = stats_of(sample.launch);
      if (sample.launch.replay) stats.counters_replayed = true;
      if (!sample.launch.replay || is_typical(stats.counters_time, stats)) stats.add(sample);
    }
  }

  void add_source() {
    std::vector<const MeasuredLaunch*> launches;
    for (const SourceSample& sample : trace_.source_samples) {
      const bool intact = !sample.instructions.empty();
      if (!intact) stats_of(sample.launch).has_damaged_source = true;
      launches.push_back(intact ? &sample.launch : nullptr);
    }
    for (const WeightedSample& weighted : weigh(launches, &ShapeStats::source_time)) {
      const SourceSample& sample = trace_.source_samples[weighted.sample];
      ShapeStats& stats = stats_of(sample.launch);
      stats.source_samples.push_back(weighted);
      if (sample.launch.replay && !is_typical(stats.source_time, stats)) continue;
      std::optional<SourceCounts>& counts =
          sample.launches > 1 ? stats.summed_source : stats.source;
      if (!counts) counts = total_counts(sample);
    }
  }

  void add_stalls() {
    std::vector<const MeasuredLaunch*> launches;
    for (const StallSample& sample : trace_.stall_samples) {
      ShapeStats& stats = stats_of(sample.launch);
      if (sample.stalls.empty())
        (sample.damaged ? stats.has_damaged_stalls : stats.has_empty_stalls) = true;
      launches.push_back(sample.stalls.empty() ? nullptr : &sample.launch);
    }
    for (const WeightedSample& weighted : weigh_samples(trace_, judged_, launches, medians_)) {
      ShapeStats& stats = stats_of(*launches[weighted.sample]);
      if (!stats.stalls) stats.stalls = stall_profile(trace_, weighted.sample);
    }
  }

 private:
  ShapeStats& stats_of(const MeasuredLaunch& launch) {
    return shapes_[trace_.configs[launch.config].shape].stats;
  }

  // One that speaks only for launches that are set apart gets a time of 0.
  std::vector<WeightedSample> weigh(const std::vector<const MeasuredLaunch*>& launches,
                                    Time ShapeStats::*covered) {
    std::vector<bool> speaks_for_others(launches.size());
    for (const WeightedSample& each : weigh_samples(trace_, set_apart_, launches, medians_))
      speaks_for_others[each.sample] = each.time.has_value();
    std::vector<WeightedSample> weighted = weigh_samples(trace_, judged_, launches, medians_);
    for (WeightedSample& each : weighted) {
      if (!each.time && speaks_for_others[each.sample]) each.time = 0;
      add_capped(stats_of(*launches[each.sample]).*covered, each.time.value_or(0));
    }
    return weighted;
  }

  const Trace& trace_;
  std::vector<const LaunchClass*> set_apart_;
  std::vector<const LaunchClass*> judged_;
  std::vector<ShapeLaunches>& shapes_;
  std::vector<std::optional<Time>> medians_;
};

std::optional<Time> untraced_median(const Trace& trace, const ShapeStats& shape) {
  for (const Index config : shape.configs) {
    const std::optional<Time> cost = trace.configs[config].tracing_cost;
    if (cost && shape.timing.work_median > cost) return *shape.timing.work_median - *cost;
  }
  return std::nullopt;
}

// As when the measured launch was a warm-up with nothing to do.
bool are_counters_atypical(const ShapeLaunches& shape) {
  constexpr Time kFarLonger = 3;
  constexpr Time kColdCaches = 20'000;  // alone, they can add this much to a short launch
  if (!shape.stats.counters || !shape.stats.counters->duration) return false;
  Time longer = 0;
  for (const Distribution::Bin& bin : shape.spread.of_work().bins()) {
    if ((bin.mean() - kColdCaches) / kFarLonger > *shape.stats.counters->duration)
      add_capped(longer, bin.total);
  }
  return longer > shape.stats.timing.work().value_or(0) / 2;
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

std::optional<double> Counters::dram_bytes() const {
  if (!dram_read_bytes || !dram_write_bytes) return std::nullopt;
  return static_cast<double>(*dram_read_bytes) + static_cast<double>(*dram_write_bytes);
}

void CounterFigures::add(const CounterSample& sample) {
  if (!counters && !sample.counters.empty()) counters = counters_of(sample);
  for (const auto& [name, value] : sample.metrics) {
    std::optional<double>& metric = metrics[name];
    if (!metric) metric = if_possible(value, std::numeric_limits<double>::max());
  }
}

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
  MeasurementAdder measurements(trace, launches, shapes);
  measurements.add_counters();
  measurements.add_source();
  measurements.add_stalls();
  std::vector<std::vector<ShapeLaunches*>> by_kernel(trace.kernels.size());
  for (ShapeLaunches& shape : shapes) {
    if (shape.stats.timing.launches == 0) continue;
    set_resources(trace, shape.stats);
    shape.stats.counters_atypical = !shape.stats.counters_replayed && are_counters_atypical(shape);
    shape.stats.counts_vary = shape.stats.source && counts_vary(trace, shape.stats);
    shape.stats.untraced_median = untraced_median(trace, shape.stats);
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
