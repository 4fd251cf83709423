#include "analyzer/present/gpu_tracks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gprof::analyzer {

std::span<const GpuTrack> gpu_tracks() {
  using State = format::GpuStateRecord;
  static constexpr std::array<GpuTrack, 6> kTracks = {{
      {"Power", "W", State::kPower, [](const State& one) { return one.power_mw / 1e3; }},
      {"SM clock", "MHz", State::kSmClock, [](const State& one) { return 1.0 * one.sm_clock_mhz; }},
      {"Memory clock", "MHz", State::kMemoryClock,
       [](const State& one) { return 1.0 * one.memory_clock_mhz; }},
      {"Temperature", "C", State::kTemperature, [](const State& one) { return 1.0 * one.celsius; }},
      {"Throttled", "", State::kReasons,
       [](const State& one) { return (one.reasons & State::kThrottling) != 0 ? 1.0 : 0.0; }},
      {"Power cap", "", State::kReasons,
       [](const State& one) { return (one.reasons & State::kPowerCap) != 0 ? 1.0 : 0.0; }},
  }};
  return kTracks;
}

std::string GpuTrack::words(double amount) const {
  if (unit.empty()) return amount > 0 ? "yes" : "no";
  return fmt::format("{:.0f} {}", amount, unit);
}

std::optional<double> GpuTrack::most_during(const Gpu& gpu, Span span) const {
  const auto later = std::ranges::upper_bound(gpu.states, std::max<Time>(span.start, 0), {},
                                              [](const auto& one) { return Time(one.time); });
  std::optional<double> most;
  for (auto at =
           static_cast<std::size_t>(std::max<std::ptrdiff_t>(later - gpu.states.begin() - 1, 0));
       at < gpu.states.size(); ++at) {
    const Span hold = hold_of(gpu, at);
    if (hold.start > span.end) break;
    if (hold.end > span.start && gpu.states[at].has(needs))
      most = std::max(most.value_or(0), value(gpu.states[at]));
  }
  return most;
}

Span hold_of(const Gpu& gpu, std::size_t reading) {
  constexpr Time kUsualHold = 100'000'000;
  const auto start = static_cast<Time>(gpu.states[reading].time);
  const Time next =
      reading + 1 < gpu.states.size() ? static_cast<Time>(gpu.states[reading + 1].time) : INT64_MAX;
  return {start, next - start <= kLongestHoldOfAReading ? next : start + kUsualHold};
}

}  // namespace gprof::analyzer
