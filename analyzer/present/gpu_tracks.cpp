#include "analyzer/present/gpu_tracks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/stats/live_totals.h"

namespace gprof::analyzer {
namespace {

// From a reading until the next, unless that comes much later.
Span hold_of(const Gpu& gpu, std::size_t reading) {
  constexpr Time kUsualHold = 100'000'000;
  const auto start = static_cast<Time>(gpu.states[reading].time);
  const Time next =
      reading + 1 < gpu.states.size() ? static_cast<Time>(gpu.states[reading + 1].time) : INT64_MAX;
  return {start, next - start <= kLongestHoldOfAReading ? next : start + kUsualHold};
}

std::optional<double> highest_reading(const GpuTrack& track, const Gpu& gpu, Span span) {
  const auto later = std::ranges::upper_bound(gpu.states, std::max<Time>(span.start, 0), {},
                                              [](const auto& one) { return Time(one.time); });
  std::optional<double> most;
  for (auto at =
           static_cast<std::size_t>(std::max<std::ptrdiff_t>(later - gpu.states.begin() - 1, 0));
       at < gpu.states.size(); ++at) {
    const Span hold = hold_of(gpu, at);
    if (hold.start > span.end) break;
    if (hold.end > span.start && gpu.states[at].has(track.needs))
      most = std::max(most.value_or(0), track.value(gpu.states[at]));
  }
  return most;
}

// In percent, or in GB/s.
std::optional<double> mean_on_track(std::span<const LiveSample> samples, Span span,
                                    LiveFigure figure, double least_time = 0) {
  LiveTotal total;
  total.add(samples, span);
  const std::optional<double> mean = total.mean(figure);
  if (!mean || total.time < least_time) return std::nullopt;
  return *mean * (is_share(figure) ? 100 : 1e-9);
}

}  // namespace

std::span<const GpuTrack> gpu_tracks() {
  using State = format::GpuStateRecord;
  static constexpr auto kTracks = std::to_array<GpuTrack>({
      {"SMs active", "%", LiveFigure::kSms},
      {"Occupancy", "%", LiveFigure::kOccupancy},
      {"Tensor cores", "%", LiveFigure::kTensor},
      {"DRAM", "%", LiveFigure::kDram},
      {"L2", "%", LiveFigure::kL2},
      {"PCIe", "GB/s", LiveFigure::kPcie},
      {"NVLink", "GB/s", LiveFigure::kNvlink},
      {"Power", "W", {}, State::kPower, [](const State& one) { return one.power_mw / 1e3; }},
      {"SM clock",
       "MHz",
       {},
       State::kSmClock,
       [](const State& one) { return 1.0 * one.sm_clock_mhz; }},
      {"Memory clock",
       "MHz",
       {},
       State::kMemoryClock,
       [](const State& one) { return 1.0 * one.memory_clock_mhz; }},
      {"Temperature",
       "C",
       {},
       State::kTemperature,
       [](const State& one) { return 1.0 * one.celsius; }},
      {"Throttled",
       "",
       {},
       State::kReasons,
       [](const State& one) { return (one.reasons & State::kThrottling) != 0 ? 1.0 : 0.0; }},
      {"Power cap",
       "",
       {},
       State::kReasons,
       [](const State& one) { return (one.reasons & State::kPowerCap) != 0 ? 1.0 : 0.0; }},
  });
  return kTracks;
}

std::string GpuTrack::words(double amount) const {
  if (unit.empty()) return amount > 0 ? "yes" : "no";
  if (unit == "%") return fmt::format("{:.0f}%", amount);
  return fmt::format("{:.{}f} {}", amount, figure && amount < 10 ? 2 : 0, unit);
}

std::optional<double> GpuTrack::value_in(const LiveSample& sample) const {
  return mean_on_track({&sample, 1}, span_of(sample), *figure);
}

// A burst stands for a span only if it fills most of that, or if nothing else does.
std::optional<double> GpuTrack::during(const Gpu& gpu, Span span) const {
  if (!figure) return highest_reading(*this, gpu, span);
  span.end = std::max(span.end, span.start + 1);
  const double most = static_cast<double>(span.duration()) / 2;
  if (const auto fine = mean_on_track(gpu.bursts, span, *figure, most)) return fine;
  if (const auto coarse = mean_on_track(gpu.use, span, *figure)) return coarse;
  return mean_on_track(gpu.bursts, span, *figure);
}

std::optional<double> GpuTrack::highest(const Gpu& gpu) const {
  double most = figure ? 0 : highest_reading(*this, gpu, {0, INT64_MAX}).value_or(0);
  for (const auto* samples : {&gpu.use, &gpu.bursts}) {
    if (!figure) break;
    for (const LiveSample& sample : *samples) most = std::max(most, value_in(sample).value_or(0));
  }
  if (most == 0) return std::nullopt;
  return unit == "%" ? 100 : most;
}

}  // namespace gprof::analyzer
