#include "analyzer/stats/verdict.h"

#include <algorithm>
#include <cmath>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/stats/arithmetic.h"
#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/kernel_stats.h"
#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

constexpr double kBusyUnit = 0.6;
constexpr double kNearlyAsBusy = 0.93;  // of the busiest unit's share
constexpr double kMostOfL1 = 2.0 / 3;
constexpr double kFewWarps = 0.125;      // of those that the GPU can hold
constexpr double kReachableDram = 0.93;  // refresh and turnarounds take the rest of the peak

struct UnitFacts {
  GpuUnit unit;
  Bound bound;
  std::string_view name;
  std::string_view words;
  const char* further_counter = nullptr;
};

// Those whose work is hardest to avoid come first: the arithmetic that the kernel is for, then its
// data, then the paths that the data takes, and last the instructions that drive all of these.
constexpr auto kUnitFacts = std::to_array<UnitFacts>({
    {GpuUnit::kTensor, Bound::kCompute, "tensor", "tensor cores"},
    {GpuUnit::kFp64, Bound::kCompute, "fp64", "FP64"},
    {GpuUnit::kFma, Bound::kCompute, "fma", "FMA pipe", format::kCounterFmaBusy},
    {GpuUnit::kSfu, Bound::kCompute, "sfu", "SFU", format::kCounterSfuBusy},
    {GpuUnit::kAlu, Bound::kCompute, "alu", "integer pipe", format::kCounterAluBusy},
    {GpuUnit::kDram, Bound::kMemory, "dram", "DRAM"},
    {GpuUnit::kAtomic, Bound::kMemory, "atomic", "atomics", format::kCounterAtomicBusy},
    {GpuUnit::kConstant, Bound::kMemory, "constant", "constant cache",
     format::kCounterConstantBusy},
    {GpuUnit::kTexture, Bound::kMemory, "texture", "texture unit", format::kCounterTextureBusy},
    {GpuUnit::kL1, Bound::kMemory, "l1", "L1 and shared memory"},
    {GpuUnit::kLink, Bound::kMemory, "link", "link to L2", format::kCounterLinkBusy},
    {GpuUnit::kL2, Bound::kMemory, "l2", "L2"},
    {GpuUnit::kIssue, Bound::kCompute, "issue", "instruction issue"},
    {GpuUnit::kLoadStore, Bound::kMemory, "load_store", "load/store pipe",
     format::kCounterLoadStoreBusy},
});
static_assert(kUnitFacts.size() == kGpuUnits.size());

const UnitFacts& facts_of(GpuUnit unit) {
  return *std::ranges::find(kUnitFacts, unit, &UnitFacts::unit);
}

bool is_unread(const Verdict& verdict, const UnitFacts& unit, bool could_have_further) {
  return !verdict.busy_share(unit.unit) && (could_have_further || unit.further_counter == nullptr);
}

// Easing a unit gains only until the next one is at its peak. So of units that are nearly as busy
// as each other, the limit is the one that is hardest to ease.
//
// A unit that was not read may be busier, and give the other verdict. That leaves no doubt only
// about a unit near its peak, or DRAM, which many old files hold alone.
std::optional<GpuUnit> limit_of(const Verdict& verdict, bool could_have_further) {
  if (!verdict.busiest) return std::nullopt;
  const bool has_rival = std::ranges::any_of(kUnitFacts, [&](const UnitFacts& other) {
    return is_unread(verdict, other, could_have_further) &&
           other.bound != facts_of(*verdict.busiest).bound;
  });
  const bool is_old_dram = verdict.busiest == GpuUnit::kDram && !could_have_further;
  const double least = has_rival && !is_old_dram ? format::kSaturatedUnit : kBusyUnit;
  const double most = *verdict.busy_share(*verdict.busiest);
  for (const UnitFacts& each : kUnitFacts) {
    if (verdict.busy_share(each.unit) >= std::max(least, kNearlyAsBusy * most)) return each.unit;
  }
  return std::nullopt;
}

std::optional<Bound> bound_of(const Verdict& verdict, std::optional<Time> median,
                              bool could_have_further) {
  if (verdict.limit) return facts_of(*verdict.limit).bound;
  const auto any_unread = [&](bool with_further) {
    return std::ranges::any_of(
        kUnitFacts, [&](const UnitFacts& each) { return is_unread(verdict, each, with_further); });
  };
  if (verdict.fill && verdict.fill->sm_share <= 0.5) return Bound::kTooLittleWork;
  if (median && *median < kBriefLaunch && !any_unread(false)) return Bound::kTooLittleWork;
  // Anything else takes proof that no unit is the limit.
  if (any_unread(could_have_further)) return std::nullopt;
  return verdict.fill && verdict.fill->is_small() ? Bound::kTooLittleWork : Bound::kLatency;
}

bool runs_no_product(const Trace& trace, const ShapeStats& shape) {
  const std::optional<InstructionMix> mix = instruction_mix(trace, shape);
  return mix && std::ranges::find(mix->kinds, "tensor", &InstructionShare::name)->executed == 0;
}

void add_further_units(const Counters& counters, Verdict& verdict) {
  const auto raise = [&](GpuUnit unit, std::optional<double> share) {
    std::optional<double>& busy = verdict.busy[static_cast<std::size_t>(unit)];
    busy = std::max(busy, share);
  };
  for (const UnitFacts& each : kUnitFacts) {
    if (each.further_counter != nullptr) raise(each.unit, counters.further(each.further_counter));
  }
  raise(GpuUnit::kL2, counters.further(format::kCounterL2SliceBusy));
  // Indexed constants come through a pipe that is full sooner than their cache, and has other uses.
  constexpr double kLeastCacheUseOfConstants = 1.0 / 3;
  if (const std::optional<double> pipe = counters.further(format::kCounterAduBusy);
      pipe && verdict.busy_share(GpuUnit::kConstant) >= kLeastCacheUseOfConstants * *pipe) {
    raise(GpuUnit::kConstant, std::min(1.0, *pipe));
  }
  // What one slice has beyond the mean goes to a few addresses, and each must wait for the last.
  constexpr double kCyclesOnOneAddress = 3;
  const std::optional<double> most = counters.further(format::kCounterAtomicBusy);
  if (const auto mean = counters.further(format::kCounterMeanAtomicBusy); mean && most)
    raise(GpuUnit::kAtomic, std::min(1.0, kCyclesOnOneAddress * (*most - *mean)));
}

std::optional<double> shared_part_of(const ShapeStats& shape, const format::DeviceInfo& device) {
  const Counters& counters = *shape.counters;
  std::optional<double> shared = counters.further(format::kCounterSharedWavefronts);
  if (!shared && shape.source && shape.source->is_whole(Access::kShared)) {
    shared = static_cast<double>(shape.source->traffic(Access::kShared).actual);
  }
  // An SM takes one wavefront a cycle. Its clock may have been slower than this.
  const double cycles =
      1e-6 * device.clock_khz * static_cast<double>(counters.duration.value_or(0));
  const double all = counters.further(format::kCounterL1Wavefronts)
                         .value_or(counters.l1_busy.value_or(0) * cycles * device.sm_count);
  if (!shared || all <= 0) return std::nullopt;
  return std::min(1.0, *shared / all);
}

// Older traces have no counter for the integer and FP32 pipes, but warps queue for a full one.
bool queues_for_arithmetic(const Trace& trace, const StallProfile& stalls) {
  constexpr double kLeastQueueing = 0.25;
  const auto top = std::ranges::find_if(stalls.reasons, [&](const StallShare& each) {
    return !trace.texts[each.reason].ends_with("selected");
  });
  return !stalls.has_too_few_samples() && top != stalls.reasons.end() &&
         trace.texts[top->reason] == "math_pipe_throttle" &&
         stalls.share_of(top->samples) >= kLeastQueueing;
}

// The work of these two does not depend on the caches. Tracing adds some to it, and clocks differ.
std::optional<bool> does_like_work(const Verdict& replay, const LiveTotal& live, double pace) {
  constexpr double kLeastWork = 0.2;
  constexpr double kMostUnlike = 2;
  const auto issue = replay.busy_share(GpuUnit::kIssue);
  const auto l1 = replay.busy_share(GpuUnit::kL1);
  const auto live_issue = live.mean(LiveFigure::kIssue);
  const auto live_l1 = live.mean(LiveFigure::kL1);
  if (!issue || !l1 || !live_issue || !live_l1) return std::nullopt;
  const auto [less, more] = std::minmax({(*issue + *l1) * pace, *live_issue + *live_l1});
  return more < kLeastWork ? std::nullopt : std::optional(more <= kMostUnlike * less);
}

// The units that only a replay can read do the same work in the real launches' time.
void prefer_live(const ShapeStats& shape, Verdict& verdict) {
  const LiveTotal& live = *shape.live;
  const Time replayed = shape.counters ? shape.counters->duration.value_or(0) : 0;
  const double pace = static_cast<double>(replayed) / live.mean_duration();
  if (pace > 0) verdict.replay_agrees = does_like_work(verdict, live, pace);
  const bool keeps_replay = pace > 0 && verdict.replay_agrees != false;
  for (std::optional<double>& busy : verdict.busy) {
    if (busy) busy = keeps_replay ? std::optional(std::min(1.0, *busy * pace)) : std::nullopt;
  }
  const auto set = [&](GpuUnit unit, std::optional<double> share, bool may_be_more) {
    std::optional<double>& busy = verdict.busy[static_cast<std::size_t>(unit)];
    if (share) busy = may_be_more ? std::max(busy, share) : share;
  };
  set(GpuUnit::kL1, live.mean(LiveFigure::kL1), false);
  set(GpuUnit::kIssue, live.mean(LiveFigure::kIssue), false);
  set(GpuUnit::kFp64, live.mean(LiveFigure::kFp64), false);
  // A replay also knows of L2's busiest slice, and of products that run at half rate.
  set(GpuUnit::kL2, live.mean(LiveFigure::kL2), true);
  set(GpuUnit::kTensor, live.mean(LiveFigure::kTensor), true);
  verdict.bandwidth = live.dram_bandwidth();
  verdict.busy[static_cast<std::size_t>(GpuUnit::kDram)].reset();
  if (verdict.bandwidth && verdict.peak_bandwidth)
    set(GpuUnit::kDram, std::min(1.0, *verdict.bandwidth / *verdict.peak_bandwidth), false);
  verdict.is_live = true;
}

}  // namespace

std::string_view name_of(GpuUnit unit) {
  return facts_of(unit).name;
}

std::string_view unit_in_words(GpuUnit unit) {
  return facts_of(unit).words;
}

std::string_view name_of_limit(const Verdict& verdict) {
  const bool is_shared = verdict.limit == GpuUnit::kL1 && verdict.shared_part >= kMostOfL1;
  return is_shared ? "shared" : name_of(*verdict.limit);
}

std::string_view limit_in_words(const Verdict& verdict) {
  if (verdict.limit == GpuUnit::kL1 && verdict.shared_part) {
    if (verdict.shared_part >= kMostOfL1) return "shared memory";
    if (verdict.shared_part <= 1 - kMostOfL1) return "L1";
  }
  return unit_in_words(*verdict.limit);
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
  const bool is_collective(collective_in(trace.kernels[trace.shapes[shape.shape].kernel].name));
  if (shape.is_rejected || (is_collective && !shape.live))
    return {.peak_bandwidth = verdict.peak_bandwidth};
  // Of a kernel that launches others, its own grid is only a part of its work.
  if (shape.launches_work || is_collective) verdict.fill.reset();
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
    add_further_units(*counters, verdict);
    verdict.shared_part = shared_part_of(shape, device);
  }
  // Some releases of CUPTI sample no DRAM, and a replay then says more.
  if (shape.live && (shape.live->dram_bandwidth() || !shape.counters)) prefer_live(shape, verdict);
  const auto busiest = std::ranges::max_element(verdict.busy);
  if (*busiest) verdict.busiest = kGpuUnits[busiest - verdict.busy.begin()];
  const bool could_have_further =
      verdict.is_live || (shape.counters && shape.counters->could_have_further());
  verdict.limit = limit_of(verdict, could_have_further);
  // Some chips send a part of their plain FP16 arithmetic through the tensor cores' pipe.
  if (verdict.limit == GpuUnit::kTensor && runs_no_product(trace, shape)) {
    const double least = kNearlyAsBusy * *verdict.busy_share(GpuUnit::kTensor);
    if (verdict.busy_share(GpuUnit::kFma) >= least) verdict.limit = GpuUnit::kFma;
  }
  verdict.bound = bound_of(verdict, basis_of(shape).work_median, could_have_further);
  if (verdict.bound == Bound::kLatency && !could_have_further && shape.stalls &&
      queues_for_arithmetic(trace, *shape.stalls)) {
    verdict.bound = Bound::kCompute;
    verdict.is_from_stalls = true;
  }
  return verdict;
}

}  // namespace gprof::analyzer
