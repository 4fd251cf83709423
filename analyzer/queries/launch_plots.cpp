#include "analyzer/queries/launch_plots.h"

#include <algorithm>
#include <cmath>

namespace gprof::analyzer {
namespace {

constexpr Time kWidestLinearRatio = 20;

// A GPU's timer ticks about every 32 ns. Bins that are not centred on ticks would look like a comb.
std::vector<HistogramBin> even_bins(Time least, Time most, std::size_t count) {
  constexpr Time kTick = 32;
  Time width = kTick;
  const auto bin_of = [&](Time duration) { return (duration + kTick / 2) / width; };
  while (bin_of(most) - bin_of(least) >= static_cast<Time>(count)) width *= 2;
  std::vector<HistogramBin> bins;
  for (Time bin = bin_of(least); bin <= bin_of(most); ++bin) {
    bins.push_back({std::max<Time>(bin * width - kTick / 2, 0), (bin + 1) * width - kTick / 2});
  }
  return bins;
}

std::vector<HistogramBin> growing_bins(Time least, Time most, std::size_t count) {
  const double growth = std::pow(static_cast<double>(most) / static_cast<double>(least),
                                 1 / static_cast<double>(count));
  std::vector<HistogramBin> bins;
  for (Time from = least; from <= most; from = bins.back().until) {
    const double until = std::min(static_cast<double>(from) * growth, static_cast<double>(most));
    bins.push_back({from, std::max(static_cast<Time>(until), from) + 1});
  }
  return bins;
}

}  // namespace

Histogram duration_histogram(const Trace& trace, const Launches& launches,
                             std::optional<Span> window, std::size_t most_bins) {
  const auto for_each_timed = [&](auto visit) {
    for (const Index row : launches) {
      const GpuOp& op = trace.ops[row];
      if (!op.has_true_duration() || trace.count_of(op) > 1 || !is_during(op.span, window))
        continue;
      visit(row, op.span.duration());
    }
  };
  Histogram histogram;
  Time least = INT64_MAX;
  Time most = 0;
  for_each_timed([&](Index /*row*/, Time duration) {
    ++histogram.launches;
    least = std::min(least, duration);
    most = std::max(most, duration);
  });
  if (histogram.launches == 0) return histogram;

  histogram.logarithmic = least > 0 && most / kWidestLinearRatio > least;
  histogram.bins = (histogram.logarithmic ? growing_bins : even_bins)(least, most, most_bins);
  for_each_timed([&](Index row, Time duration) {
    HistogramBin& bin =
        *std::ranges::upper_bound(histogram.bins, duration, {}, &HistogramBin::until);
    if (++bin.launches == 1 || duration > trace.ops[bin.example].span.duration()) bin.example = row;
  });
  return histogram;
}

std::vector<CallBar> call_bars(const Trace& trace, const Analysis& analysis,
                               const LaunchIndex& index, std::optional<Span> window,
                               bool with_copies, std::size_t most_bars) {
  const std::pair<Index, Index> rows = ops_around(trace, index, window);
  const auto for_each_call = [&](auto visit) {
    for (Index row = rows.first; row < rows.second; ++row) {
      const GpuOp& op = trace.ops[row];
      if (!is_during(op.span, window) || (!with_copies && op.kind != OpKind::kKernel)) continue;
      if (const auto time = gpu_time(trace, op, analysis.shape_medians)) visit(row, *time);
    }
  };
  if (trace.has_only_totals()) return {};
  std::uint64_t calls = 0;
  for_each_call([&](Index /*row*/, Time /*time*/) { ++calls; });
  const std::uint64_t calls_a_bar = (calls + most_bars - 1) / most_bars;

  std::vector<CallBar> bars;
  for_each_call([&](Index row, Time time) {
    const Time start = trace.ops[row].span.start;
    if (bars.empty() || bars.back().calls == calls_a_bar) {
      bars.push_back({bars.size() * calls_a_bar, 0, row, time, {start, start}});
    }
    CallBar& bar = bars.back();
    ++bar.calls;
    bar.starts.end = start;
    if (time > bar.time) std::tie(bar.op, bar.time) = std::pair(row, time);
  });
  return bars;
}

}  // namespace gprof::analyzer
