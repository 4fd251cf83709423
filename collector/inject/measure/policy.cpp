#include "collector/inject/measure/policy.h"

#include <algorithm>
#include <array>

namespace gprof::inject {
namespace {

using enum Obstacle;

constexpr int kShapesPerKernel = 4;
constexpr int kPatchedShapesPerKernel =
    32;  // patching is cheap, and can't tell which shapes matter
constexpr double kShareBeyondShapeLimit = 0.05;
constexpr std::uint64_t kMaxReplayBytes = std::uint64_t{8} << 30;
constexpr std::uint64_t kSpareBytes = std::uint64_t{1} << 30;

Obstacle passing_obstacle(const Situation& situation, int most_shapes) {
  if (situation.program.capturing) return kCapturing;
  if (situation.program.output_pending && !situation.measure_printing) return kOutputPending;
  if (situation.other_shapes_measured >= most_shapes && situation.share < kShareBeyondShapeLimit) {
    return kShapeLimit;
  }
  return kNone;
}

// A replay is right only if all the kernel's effects, and nobody else's, are in the checkpoint.
Obstacle replay_obstacle(const Situation& situation) {
  const ProgramFacts& program = situation.program;
  const cuda::CodeTraits& code = *situation.kernel.code;
  if (situation.replay_ruled_out != kNone) return situation.replay_ruled_out;
  if (code.prints || code.calls_system) return kCallsSystem;
  if (situation.kernel.signals_events) return kSignalsEvents;
  if (program.managed_memory) return kManagedMemory;
  if (program.pinned_memory) return kPinnedMemory;
  if (program.mapped_memory) return kMappedMemory;
  if (program.shared_memory) return kSharedMemory;
  if (program.surfaces) return kSurfaces;
  if (program.several_threads) return kSeveralThreads;
  if (program.device_bytes > kMaxReplayBytes ||
      2 * program.device_bytes + kSpareBytes > situation.free_device_bytes()) {
    return kMuchMemory;
  }
  return situation.may_reach_host_memory() ? kHostMemoryReachable : kNone;
}

}  // namespace

bool waits_only_for_earlier_blocks(std::string_view mangled_name) {
  struct Pattern {
    std::string_view beginning;
    std::string_view part;
  };
  constexpr auto kPatterns = std::to_array<Pattern>({
      {"sm", "x_cublas"},
      {"_ZN7cutlass7Kernel2I", "cutlass_"},
      {"_ZN7cutlass6KernelI", "cutlass_"},
      {"_Z18", "gemm_largek_lds"},
      {"_ZN3cub", "DeviceScanKernel"},
      {"_ZN3cub", "DeviceSelectSweepKernel"},
      {"_ZN3cub", "DeviceRadixSortOnesweepKernel"},
  });
  return std::ranges::any_of(kPatterns, [&](const Pattern& pattern) {
    return mangled_name.starts_with(pattern.beginning) &&
           mangled_name.find(pattern.part) != std::string_view::npos;
  });
}

Obstacle lasting_obstacle(const KernelFacts& kernel, bool measure_printing) {
  if (kernel.filtered) return kFiltered;
  if (kernel.cooperative) return kCooperative;
  if (!kernel.code) return kUnknownCode;
  if (kernel.may_wait_for_others() && kernel.may_count_on_residency) return kPersistent;
  return kernel.code->prints && !measure_printing ? kPrints : kNone;
}

Needs affordable_needs(const Situation& situation) {
  const auto affords = [&](Nanoseconds cost) {
    return situation.budget.affords(cost, situation.share);
  };
  const Needs& needs = situation.needs;
  return {
      .counters = needs.counters && affords(counters_cost(situation.duration)),
      .source = needs.source && affords(source_cost(situation.duration, situation.instructions)),
      .metrics =
          needs.metrics && affords(counters_cost(situation.duration, situation.metric_passes)),
      .stalls = needs.stalls && affords(stalls_cost(situation.duration)),
  };
}

Decision decide(const Situation& situation) {
  Obstacle obstacle = lasting_obstacle(situation.kernel, situation.measure_printing);
  if (obstacle == kNone) obstacle = passing_obstacle(situation, kShapesPerKernel);
  if (obstacle != kNone || !situation.needs.any()) return {.obstacle = obstacle};

  // Sampling hardly slows a kernel, so it needs neither a replay nor an earlier launch.
  const Obstacle to_replay = situation.needs.stalls ? kSampling : replay_obstacle(situation);
  // In place, nobody can tell whether this launch will wait, and a measured one can't be left.
  if (to_replay != kNone && situation.kernel.may_wait_in(situation.program)) {
    return {Step::kTraceOnly, kMayWait, to_replay};
  }
  const Needs affordable = affordable_needs(situation);
  if (!affordable.any()) return {.obstacle = kBudget};
  if (affordable.stalls) return {.step = Step::kStallsInPlace};
  if (to_replay == kNone) return {.step = Step::kReplay};
  if (!situation.launched_before) return {Step::kTraceOnly, kTooFewLaunches, to_replay};

  // Source counts first: they make the findings, and there may be no further launch.
  if (affordable.source) return {Step::kSourceInPlace, kNone, to_replay};
  if (!affordable.counters && situation.metrics_need_replay) {
    return {Step::kTraceOnly, kSeveralPasses, to_replay};
  }
  return {Step::kCountersInPlace, kNone, to_replay};
}

Obstacle obstacle_to_patching(const Situation& situation) {
  Obstacle obstacle = lasting_obstacle(situation.kernel, situation.measure_printing);
  if (obstacle == kNone) obstacle = passing_obstacle(situation, kPatchedShapesPerKernel);
  if (obstacle != kNone) return obstacle;
  if (situation.kernel.may_wait_in(situation.program)) return kMayWait;
  return situation.budget.affords(source_cost(situation.duration, {}), 1) ? kNone : kBudget;
}

}  // namespace gprof::inject
