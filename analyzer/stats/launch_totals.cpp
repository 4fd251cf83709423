#include "analyzer/stats/launch_totals.h"

#include <algorithm>
#include <map>
#include <utility>

namespace gprof::analyzer {
namespace {

// The starts and configs of the launches that were measured, in order.
std::vector<std::pair<Time, Index>> measured_launches(const Trace& trace) {
  std::vector<std::pair<Time, Index>> launches;
  const auto add = [&](const auto& samples) {
    for (const auto& sample : samples)
      launches.emplace_back(sample.launch.start, sample.launch.config);
  };
  add(trace.counter_samples);
  add(trace.source_samples);
  add(trace.stall_samples);
  std::ranges::sort(launches);
  return launches;
}

}  // namespace

LaunchTotals launch_totals(const Trace& trace, const Steps& steps) {
  LaunchTotals totals{std::vector<LaunchClass>(trace.configs.size()),
                      std::vector<Tally>(trace.configs.size()), slow_first_launches(trace),
                      live_totals(trace, steps)};
  std::vector<LaunchClass>& classes = totals.classes;
  for (Index config = 0; config < classes.size(); ++config) classes[config].config = config;
  const std::vector<std::pair<Time, Index>> measured = measured_launches(trace);
  for (const auto& [start, config] : measured) classes[config].is_measured = true;

  std::vector<Durations> durations(classes.size());
  std::map<std::size_t, Durations> estimates;  // by class
  std::map<std::pair<Index, SetApart>, std::size_t> classes_set_apart;
  auto next = measured.begin();
  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel) continue;
    const SetApart apart = steps.set_apart(trace, op);
    std::size_t position = op.detail;
    while (next != measured.end() && next->first < op.span.start) ++next;
    if (next != measured.end() && next->first == op.span.start && op.span.valid() &&
        std::binary_search(next, measured.end(), std::pair(op.span.start, op.detail))) {
      position = classes.size();
      classes.push_back({op.detail, op.span.start, true, apart});
    } else if (apart != SetApart::kNo) {
      position = classes_set_apart.try_emplace({op.detail, apart}, classes.size()).first->second;
      if (position == classes.size())
        classes.push_back({op.detail, kNoTime, classes[op.detail].is_measured, apart});
    }
    if (position == durations.size()) durations.emplace_back();
    LaunchClass& own = classes[position];
    own.launches += trace.count_of(op);
    if (op.graph_node != kNone) ++own.graph_launches;
    if (op.instrumented) ++own.instrumented;
    const bool timed = !op.instrumented && op.has_duration();
    if (const StatedRow* row = trace.row_of(op); timed && row != nullptr && row->is_total()) {
      own.stated.add_stated({.timed_launches = row->count,
                             .total = op.span.duration(),
                             .min = row->min != kNoTime ? std::optional(row->min) : std::nullopt,
                             .max = row->max != kNoTime ? std::optional(row->max) : std::nullopt});
    } else if (timed) {
      (op.estimated ? estimates[position] : durations[position]).add(trace, op);
      add_capped(own.waiting, trace.waiting_of(op));
    }
    totals.configs[op.detail].add(timed ? trace.work_of(op).duration() : 0);
  }
  for (std::size_t position = 0; position < classes.size(); ++position) {
    classes[position].spread = durations[position].take();
  }
  for (auto& [position, own] : estimates) classes[position].estimates = own.take();
  std::erase_if(classes, [](const LaunchClass& one) { return one.launches == 0; });
  return totals;
}

std::vector<Spread> shape_spreads(const Trace& trace, const LaunchTotals& totals) {
  std::vector<std::vector<const Spread*>> parts(trace.shapes.size());
  for (const LaunchClass& one : totals.classes)
    parts[trace.configs[one.config].shape].push_back(&one.spread);
  std::vector<Spread> spreads;
  spreads.reserve(parts.size());
  for (const std::vector<const Spread*>& own : parts) spreads.push_back(Spread::of_all(own));
  return spreads;
}

}  // namespace gprof::analyzer
