// From a sample's named counters to the figures of kernel_stats.h.
#include <algorithm>
#include <cmath>
#include <limits>

#include "analyzer/model/counters.h"
#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {
namespace {

constexpr double kLargestCount = 1e19;  // fits in 64 bits
constexpr double kMostBusy = 1.1;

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
  Counters counters{value(format::kCounterAchievedOccupancy, 1),
                    count(format::kCounterInstructions),
                    count(format::kCounterDramReadBytes),
                    count(format::kCounterDramWriteBytes),
                    duration ? std::optional<Time>(std::llround(*duration)) : std::nullopt,
                    busy(format::kCounterIssueBusy),
                    busy(format::kCounterL1Busy),
                    busy(format::kCounterL2Busy),
                    busy(format::kCounterTensorBusy),
                    busy(format::kCounterFp64Busy),
                    sample.launch.duration};
  for (const auto& entry : sample.counters) {
    if (std::ranges::count(kHardwareCounters, entry.first, &HardwareCounter::key) > 0) continue;
    const char* name = entry.first.c_str();
    const bool is_share = entry.first.ends_with("_busy") || entry.first.ends_with("_rate");
    if (const std::optional<double> possible = is_share ? busy(name) : value(name, kLargestCount))
      counters.others.emplace(name, *possible);
  }
  return counters;
}

}  // namespace

std::optional<double> Counters::dram_bytes() const {
  if (!dram_read_bytes || !dram_write_bytes) return std::nullopt;
  return static_cast<double>(*dram_read_bytes) + static_cast<double>(*dram_write_bytes);
}

std::optional<double> Counters::further(std::string_view name) const {
  const auto found = others.find(name);
  return found == others.end() ? std::nullopt : std::optional(found->second);
}

bool Counters::could_have_further() const {
  return !others.empty();
}

void CounterFigures::add(const CounterSample& sample) {
  if (!counters && !sample.counters.empty()) counters = counters_of(sample);
  for (const auto& [name, value] : sample.metrics) {
    std::optional<double>& metric = metrics[name];
    if (!metric) metric = if_possible(value, std::numeric_limits<double>::max());
  }
}

}  // namespace gprof::analyzer
