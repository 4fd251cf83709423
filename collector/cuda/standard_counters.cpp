#include "collector/cuda/standard_counters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string_view>

#include "collector/format/further_counters.h"

namespace gprof::cuda {
namespace {

struct StandardCounter {
  const char* metric;
  std::string_view name_in_trace;
  std::string_view chips;  // how their names begin
};

constexpr const char* kInstructions = "smsp__inst_executed.sum";
constexpr const char* kWavefronts = "l1tex__data_pipe_lsu_wavefronts.sum";
constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu.sum";

// For each name in the trace, a chip takes the first row that it has and that fits in one pass with
// those before. Turing and GA100 can count less at once than later chips.
constexpr auto kStandardCounters = std::to_array<StandardCounter>({
    {"gpu__time_duration.sum", format::kCounterDurationNs},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", format::kCounterAchievedOccupancy},
    {kInstructions, format::kCounterInstructions},
    {"dram__bytes_read.sum", format::kCounterDramReadBytes},
    {"dram__bytes_write.sum", format::kCounterDramWriteBytes},
    // A scheduler issues one instruction in a cycle, and these are counted already.
    {"smsp__inst_executed.avg.pct_of_peak_sustained_elapsed", format::kCounterIssueBusy, "TU"},
    {"smsp__issue_active.avg.pct_of_peak_sustained_elapsed", format::kCounterIssueBusy},
    {"l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed", format::kCounterL1Busy},
    {"lts__t_sectors.avg.pct_of_peak_sustained_elapsed", format::kCounterL2Busy},
    // With FP16 arithmetic, which these chips do on their tensor cores.
    {"sm__pipe_shared_cycles_active.avg.pct_of_peak_sustained_elapsed", format::kCounterTensorBusy,
     "TU10"},
    {"sm__pipe_tensor_cycles_active_v2.avg.pct_of_peak_sustained_elapsed",
     format::kCounterTensorBusy, "AD"},
    {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", format::kCounterTensorBusy},
    {"sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed", format::kCounterFp64Busy,
     "GA100"},
    {"smsp__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_elapsed", format::kCounterFp64Busy},
    {kWavefronts, format::kCounterL1Wavefronts},
    {kSectors, format::kCounterL1Sectors},
});

// `take` says whether it has taken a row's metric.
template <class Take>
void offer_rows(const std::string& chip, const Take& take) {
  std::set<std::string_view> taken;
  for (const StandardCounter& row : kStandardCounters) {
    if (!chip.starts_with(row.chips) || taken.contains(row.name_in_trace)) continue;
    if (take(row.metric)) taken.insert(row.name_in_trace);
  }
}

}  // namespace

MetricGroup standard_counters(const std::string& chip) {
  // Each try takes some 5 ms, and on most chips the first choices all fit.
  std::vector<std::string> first_choices;
  offer_rows(chip, [&](const char* metric) {
    first_choices.emplace_back(metric);
    return true;
  });
  if (auto all = MetricGroup::create(chip, first_choices); all && all->passes() == 1) return *all;

  MetricGroup group;
  offer_rows(chip, [&](const char* metric) { return group.add_to_one_pass(chip, {metric}); });
  if (group.names().empty()) throw Error("the " + chip + " chip has none of the basic counters");
  return group;
}

bool can_join_standard_counters(const std::string& chip, const std::string& metric) {
  return MetricGroup::create(chip, {kInstructions, metric}).has_value();
}

MetricValues as_trace_counters(const MetricValues& values) {
  MetricValues counters;
  // The rows for all chips come last, and win where --metrics has asked for one of the others too.
  for (const StandardCounter& row : kStandardCounters) {
    const auto found = values.find(row.metric);
    if (found == values.end()) continue;
    const bool is_percent = found->first.find(".pct") != std::string::npos;
    counters[std::string(row.name_in_trace)] = found->second * (is_percent ? 0.01 : 1);
  }
  return counters;
}

bool halves_fp32_accumulation(const format::DeviceInfo& gpu) {
  return gpu.name.find("GeForce") != std::string::npos;
}

void rescale_to_half_rate(MetricValues& counters) {
  // A reading well over a half shows that this kernel was not held to it.
  constexpr double kMostAtHalfRate = 0.52;
  const auto busy = counters.find(format::kCounterTensorBusy);
  if (busy != counters.end() && busy->second <= kMostAtHalfRate) {
    busy->second = std::min(1.0, 2 * busy->second);
  }
}

std::optional<std::uint64_t> instructions_in(const MetricValues& values) {
  const auto found = values.find(kInstructions);
  if (found == values.end()) return std::nullopt;
  return static_cast<std::uint64_t>(found->second);
}

std::optional<std::uint64_t> sectors_in(const MetricValues& values) {
  const auto found = values.find(kSectors);
  if (found == values.end() || !(found->second >= 0)) return std::nullopt;
  return std::llround(found->second);
}

bool have_equal_l1_traffic(const MetricValues& one, const MetricValues& other) {
  const auto within = [&](double part, const char* metric) {
    return one.contains(metric) && other.contains(metric) &&
           std::abs(one.at(metric) - other.at(metric)) <= part * one.at(metric);
  };
  // Wavefronts vary a little from run to run, as accesses meet data that is coming in.
  return within(0.001, kSectors) && within(0.02, kWavefronts);
}

}  // namespace gprof::cuda
