// What live counters say of kernels that ran alone, and of stretches of time. docs/metrics.md has
// the method.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct Steps;

using format::LiveFigure;
using LiveSample = format::LiveSampleRecord;

inline Span span_of(const LiveSample& sample) {
  return {static_cast<Time>(sample.start), static_cast<Time>(sample.end)};
}

// A sum of samples, or of parts of them.
struct LiveTotal {
  double time = 0;
  double launches = 0;  // of a kernel, with fractions for those that a burst cuts
  std::array<double, format::kLiveFigures> amounts{};  // bytes, or shares times their time
  std::array<double, format::kLiveFigures> times{};    // for which each is known

  // Those of `samples` that lie in `span`, each by the part of it that does. They are by start.
  void add(std::span<const LiveSample> samples, Span span);
  void add(const LiveTotal& more);

  // A share of its peak, or bytes a second.
  [[nodiscard]] std::optional<double> mean(LiveFigure figure) const;
  [[nodiscard]] std::optional<double> dram_bandwidth() const;
  [[nodiscard]] double mean_duration() const { return time / launches; }
  // Of a mean launch, from bytes a second.
  [[nodiscard]] double bytes_at(double rate) const { return rate * mean_duration() / 1e9; }
  // Bursts are brief, and may catch only one phase of a long kernel.
  [[nodiscard]] bool speaks_for_kernel() const;
};

// For each of Trace::configs, of the launches that are not set apart. Empty without bursts.
// O(events).
std::vector<LiveTotal> live_totals(const Trace& trace, const Steps& steps);

// How much of `judged` its tensor cores were at work. `step` is the length of one, or 0.
std::optional<double> tensor_share(const Gpu& gpu, const SpanSet& judged, Time step);

}  // namespace gprof::analyzer
