#include "analyzer/queries/counter_plots.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/model/counters.h"
#include "analyzer/text/old_log.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

void add_source_counts(const SourceCounts& counts, std::vector<CounterValue>& values) {
  constexpr std::array kNames = {"global load sectors", "global store sectors", "atomic sectors",
                                 "shared wavefronts"};
  for (std::size_t access = 0; access < kNames.size(); ++access) {
    if (!counts.is_whole(static_cast<Access>(access))) continue;
    const Traffic& traffic = counts.by_access[access];
    values.push_back({kNames[access], static_cast<double>(traffic.actual)});
    if (traffic.ideal > 0) values.back().ideal = static_cast<double>(traffic.ideal);
  }
  if (!counts.memory_only) {
    values.push_back({"branches", static_cast<double>(counts.branches)});
    values.push_back({"divergent branches", static_cast<double>(counts.divergent_branches)});
  }
  values.push_back({"local accesses", static_cast<double>(counts.local_accesses)});
}

// The trace's samples hold only each shape's mean, but the log itself has every launch.
std::vector<CounterSeries> series_in_log(const Trace& trace) {
  const LogTable& log = *trace.old_log();
  const std::vector<Index>& ops = trace.stated.ops_in_file_order;
  std::vector<CounterSeries> all;
  for (std::size_t column = 0; column < log.columns.size(); ++column) {
    if (log_columns_named(log.columns[column]).front().field != LogField::kCounter) continue;
    CounterSeries series{safe_text(log.columns[column])};
    for (std::size_t row = 0; row < ops.size(); ++row) {
      const GpuOp& op = trace.ops[ops[row]];
      const std::int64_t cell = log.cell(row, column);
      if (op.kind != OpKind::kKernel || cell < 0) continue;
      series.readings.push_back({trace.shape_of(op), op.span.start, static_cast<double>(cell)});
    }
    std::ranges::stable_sort(series.readings, {}, &CounterReading::order);
    if (!series.readings.empty()) all.push_back(std::move(series));
  }
  return all;
}

}  // namespace

std::vector<CounterValue> counts_of(const Trace& trace, const ShapeStats& shape) {
  std::vector<CounterValue> values;
  if (const std::optional<std::uint64_t> instructions = shape.instructions()) {
    values.push_back({"instructions", static_cast<double>(*instructions)});
  }
  if (shape.source) add_source_counts(*shape.source, values);
  for (const auto& [name, value] : shape.metrics) {
    if (value)
      values.push_back({.name = safe_text(name), .value = *value, .unit = trace.unit_of(name)});
  }
  return values;
}

std::vector<CounterSeries> counter_series(const Trace& trace, const LaunchIndex& index) {
  if (trace.old_log() != nullptr) return series_in_log(trace);
  std::vector<CounterSeries> all;
  std::map<std::string, std::size_t> positions;
  const auto add = [&](const MeasuredLaunch& launch, const std::string& name, double value,
                       MetricUnit unit) {
    if (!std::isfinite(value) || value < 0) return;
    const auto [position, is_new] = positions.try_emplace(name, all.size());
    if (is_new) all.push_back({safe_text(name), unit, !trace.coverage.measurements});
    const Index shape = trace.configs[launch.config].shape;
    const Launches& launches = index.by_kernel[trace.shapes[shape].kernel];
    const bool placed = launch.start != kNoTime || launches.empty();
    all[position->second].readings.push_back(
        {shape, placed ? launch.start : trace.ops[launches.front()].span.start, value});
  };
  for (const CounterSample& sample : trace.counter_samples) {
    for (const HardwareCounter& counter : kHardwareCounters) {
      const auto found = sample.counters.find(counter.key);
      if (found != sample.counters.end() && !counter.label.empty()) {
        add(sample.launch, std::string(counter.label), found->second, counter.unit);
      }
    }
    for (const auto& [name, value] : sample.metrics) {
      add(sample.launch, name, value, trace.unit_of(name));
    }
  }
  for (const SourceSample& sample : trace.source_samples) {
    if (sample.instructions.empty() || sample.launches > 1) continue;
    std::vector<CounterValue> values;
    add_source_counts(total_counts(sample), values);
    for (const CounterValue& value : values) {
      add(sample.launch, value.name, value.value, value.unit);
    }
  }
  for (CounterSeries& series : all) {
    std::ranges::stable_sort(series.readings, {}, &CounterReading::order);
  }
  return all;
}

std::size_t first_telling(const std::vector<CounterSeries>& all) {
  const auto found = std::ranges::find_if(all, [](const CounterSeries& series) {
    return std::ranges::any_of(series.readings,
                               [](const CounterReading& reading) { return reading.value > 0; });
  });
  return found == all.end() ? 0 : found - all.begin();
}

std::size_t keep_highest(std::vector<CounterReading>& readings, std::size_t most) {
  const std::size_t step = std::max<std::size_t>((readings.size() + most - 1) / most, 1);
  std::vector<CounterReading> kept;
  for (std::size_t at = 0; at < readings.size(); ++at) {
    if (at % step == 0) kept.push_back(readings[at]);
    if (readings[at].value > kept.back().value) kept.back() = readings[at];
  }
  readings = std::move(kept);
  return step;
}

std::vector<UnitUse> unit_uses(const Verdict& verdict) {
  if (!verdict.busiest) return {};
  std::vector<UnitUse> uses;
  for (const GpuUnit unit : kGpuUnits) {
    const std::optional<double> busy = verdict.busy_share(unit);
    if (!busy && unit >= GpuUnit::kLink) continue;
    uses.push_back(
        {std::string(unit_in_words(unit)), busy, unit == verdict.limit.value_or(*verdict.busiest)});
  }
  std::ranges::stable_sort(uses, std::greater(), &UnitUse::busy);
  return uses;
}

}  // namespace gprof::analyzer
