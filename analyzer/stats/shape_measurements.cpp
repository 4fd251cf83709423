#include "analyzer/stats/shape_measurements.h"

#include <algorithm>
#include <cmath>

#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/sample_weights.h"
#include "collector/format/likeness.h"

namespace gprof::analyzer {
namespace {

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

}  // namespace

void add_measurements(const Trace& trace, const LaunchTotals& launches,
                      std::vector<ShapeLaunches>& shapes) {
  MeasurementAdder measurements(trace, launches, shapes);
  measurements.add_counters();
  measurements.add_source();
  measurements.add_stalls();
  for (ShapeLaunches& shape : shapes) {
    if (shape.stats.timing.launches == 0) continue;
    shape.stats.counters_atypical = !shape.stats.counters_replayed && are_counters_atypical(shape);
    shape.stats.counts_vary = shape.stats.source && counts_vary(trace, shape.stats);
  }
}

}  // namespace gprof::analyzer
