#include "analyzer/stats/shape_launches.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace gprof::analyzer {
namespace {

// Sets `timing`. Launches that were measured in place count as the median of the others.
Spread time_classes(const std::vector<const LaunchClass*>& classes, Timing& timing) {
  std::vector<const Spread*> spreads;
  std::uint64_t instrumented = 0;
  Tally estimates;
  for (const LaunchClass* one : classes) {
    timing.launches += one->launches;
    timing.graph_launches += one->graph_launches;
    timing.add_stated(one->stated);
    add_capped(timing.waiting, one->waiting);
    instrumented += one->instrumented;
    spreads.push_back(&one->spread);
    if (const Distribution& own = one->estimates.recorded; own.count() > 0) {
      estimates.count += own.count();
      Tally::add_time(estimates.total, own.total());
    }
  }
  Spread spread = Spread::of_all(spreads);
  if (timing.total) return spread;  // from a summary
  timing.set_spread(spread);
  timing.total = estimates.total;
  timing.estimated_launches = estimates.count;
  if (!timing.median) return spread;
  Tally::add_time(timing.total, spread.recorded.total());
  timing.estimated_launches += instrumented;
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

}  // namespace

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

}  // namespace gprof::analyzer
