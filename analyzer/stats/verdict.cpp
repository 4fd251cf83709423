#include "analyzer/stats/verdict.h"

#include <algorithm>
#include <cmath>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {
namespace {

constexpr double kBusyUnit = 0.6;
constexpr double kSaturatedUnit = 0.8;
constexpr double kFewWarps = 0.125;      // of those that the GPU can hold
constexpr double kReachableDram = 0.93;  // refresh and turnarounds take the rest of the peak

Bound bound_by(GpuUnit unit) {
  return unit <= GpuUnit::kL1 ? Bound::kMemory : Bound::kCompute;
}

// A unit that was not read may be busier, and give the other verdict. That leaves no doubt only
// about a unit near its peak, or DRAM, which many old files hold alone.
bool is_limit(const Verdict& verdict, GpuUnit busiest) {
  const bool has_rival = std::ranges::any_of(kGpuUnits, [&](GpuUnit other) {
    return !verdict.busy_share(other) && bound_by(other) != bound_by(busiest);
  });
  return *verdict.busy_share(busiest) >=
         (has_rival && busiest != GpuUnit::kDram ? kSaturatedUnit : kBusyUnit);
}

std::optional<Bound> bound_of(const Verdict& verdict, std::optional<Time> median) {
  if (verdict.busiest && is_limit(verdict, *verdict.busiest)) return bound_by(*verdict.busiest);
  // That it is latency takes proof that no unit is the limit.
  if (std::ranges::count(verdict.busy, std::optional<double>()) > 0) {
    const bool most_sms_idle = verdict.fill && verdict.fill->sm_share <= 0.5;
    return most_sms_idle ? std::optional(Bound::kTooLittleWork) : std::nullopt;
  }
  const bool little =
      (verdict.fill && verdict.fill->is_small()) || (median && *median < kBriefLaunch);
  return little ? Bound::kTooLittleWork : Bound::kLatency;
}

// The integer and FP32 pipes have no counter in the pass, but warps queue for one that is full.
bool queues_for_arithmetic(const Trace& trace, const StallProfile& stalls) {
  constexpr double kLeastQueueing = 0.25;
  const auto top = std::ranges::find_if(stalls.reasons, [&](const StallShare& each) {
    return !trace.texts[each.reason].ends_with("selected");
  });
  return !stalls.has_too_few_samples() && top != stalls.reasons.end() &&
         trace.texts[top->reason] == "math_pipe_throttle" &&
         stalls.share_of(top->samples) >= kLeastQueueing;
}

}  // namespace

std::string_view name_of(GpuUnit unit) {
  constexpr std::array kNames = {"dram", "l2", "l1", "issue", "tensor", "fp64"};
  return kNames[static_cast<std::size_t>(unit)];
}

std::string_view name_of(Bound bound) {
  constexpr std::array kNames = {"memory", "compute", "latency", "too-little-work"};
  return kNames[static_cast<std::size_t>(bound)];
}

bool GridFill::is_small() const {
  return sm_share <= 0.5 || warp_share < kFewWarps;
}

std::optional<GridFill> grid_fill(const format::DeviceInfo& device, const Shape& shape) {
  const double blocks = volume(shape.grid);
  const double block = volume(shape.block);
  const double slots = 1.0 * device.sm_count * device.max_threads_per_sm / kWarpSize;
  if (blocks == 0 || block == 0 || slots == 0) return std::nullopt;
  return GridFill{blocks, blocks * block, std::min(1.0, blocks / device.sm_count),
                  blocks * std::ceil(block / kWarpSize) / slots};
}

std::optional<double> peak_bandwidth(const format::DeviceInfo& device) {
  // These report a memory clock that does not follow this rule, and share their DRAM with the host.
  if (device.integrated) return std::nullopt;
  constexpr double kTransfersACycle = 2;
  const double peak = kTransfersACycle * device.memory_clock_khz * 1e3 * device.memory_bus_bits / 8;
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

double Verdict::headroom(GpuUnit unit, double kept) const {
  const double reachable = unit == GpuUnit::kDram ? kReachableDram : 1;
  return std::max(0.0, 1 - kept * busy_share(unit).value_or(0) / reachable);
}

double Verdict::headroom(std::initializer_list<GpuUnit> unchanged) const {
  double least = 1;
  for (const GpuUnit unit : unchanged) least = std::min(least, headroom(unit));
  return least;
}

double Verdict::headroom() const {
  double least = 1;
  for (const GpuUnit unit : kGpuUnits) least = std::min(least, headroom(unit));
  return least;
}

Verdict verdict_of(const Trace& trace, const ShapeStats& shape) {
  const format::DeviceInfo& device = trace.gpus[trace.configs[shape.configs.front()].gpu].info;
  Verdict verdict{.peak_bandwidth = peak_bandwidth(device),
                  .fill = grid_fill(device, trace.shapes[shape.shape])};
  // A collective is paced by its peers and the links to them, and keeps to a few SMs on purpose.
  if (shape.is_rejected || collective_in(trace.kernels[trace.shapes[shape.shape].kernel].name))
    return {.peak_bandwidth = verdict.peak_bandwidth};
  if (shape.launches_work) verdict.fill.reset();  // its own grid is only a part of its work
  if (const std::optional<Counters>& counters = shape.counters;
      counters && !shape.counters_atypical) {
    // By the counters' own duration: a replay starts with a cold L2, unlike the timed launches.
    verdict.dram_bytes = counters->dram_bytes();
    std::optional<double> dram;
    if (verdict.dram_bytes && counters->duration.value_or(0) > 0) {
      verdict.bandwidth = *verdict.dram_bytes * 1e9 / static_cast<double>(*counters->duration);
      if (verdict.peak_bandwidth)
        dram = std::min(1.0, *verdict.bandwidth / *verdict.peak_bandwidth);
    }
    verdict.busy = {dram,
                    counters->l2_busy,
                    counters->l1_busy,
                    counters->issue_busy,
                    counters->tensor_busy,
                    counters->fp64_busy};
    const auto busiest = std::ranges::max_element(verdict.busy);
    if (*busiest) verdict.busiest = kGpuUnits[busiest - verdict.busy.begin()];
  }
  verdict.bound = bound_of(verdict, basis_of(shape).work_median);
  if (verdict.bound == Bound::kLatency && shape.stalls &&
      queues_for_arithmetic(trace, *shape.stalls)) {
    verdict.bound = Bound::kCompute;
    verdict.is_from_stalls = true;
  }
  return verdict;
}

}  // namespace gprof::analyzer
