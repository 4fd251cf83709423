#include "analyzer/rules/atomics.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>

#include "analyzer/rules/pace.h"
#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/stats/addresses/padding.h"
#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

using format::InstructionKind;
using format::InstructionRecord;

constexpr double kManyTurns = 4;
constexpr std::size_t kLongestRetryLoop = 24;  // instructions
constexpr std::uint64_t kSmallTable = 16 << 10;

std::vector<const WarpAccess*> seen_warps(const SourceSample& sample,
                                          const InstructionRecord& instruction) {
  std::vector<const WarpAccess*> warps;
  for (const WarpAccess& access : sample.accesses) {
    if (access.function == instruction.function && access.offset == instruction.offset)
      warps.push_back(&access);
  }
  return warps;
}

double most_on_one_address(const WarpAccess& access) {
  std::map<std::uint64_t, int> lanes;
  int most = 0;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((access.active >> lane & 1) != 0) most = std::max(most, ++lanes[access.addresses[lane]]);
  }
  return most;
}

// How many times a compare-and-swap runs for each time that its loop is entered.
double tries_of(const SourceSample& sample, const InstructionRecord& swap) {
  if (swap.traits.kind != InstructionKind::kCompareAndSwap) return 1;
  const auto position = static_cast<std::size_t>(&swap - sample.instructions.data());
  const auto last = std::min(sample.instructions.size(), position + kLongestRetryLoop);
  // A loop that retries splits its warps, or has just one lane; one over the data need not.
  const bool splits = std::any_of(&swap, sample.instructions.data() + last,
                                  [](const auto& each) { return each.divergent_branches > 0; });
  if (!splits) return 1;
  for (std::size_t back = 1; back <= std::min(position, kLongestRetryLoop); ++back) {
    const InstructionRecord& before = sample.instructions[position - back];
    // What computes the address lies outside the retries, and runs on at least as many lanes.
    if (before.executed > 0 && before.executed < swap.executed) {
      const auto on = static_cast<double>(swap.thread_executed);
      return std::max(1.0,
                      on / static_cast<double>(std::max<std::uint64_t>(before.thread_executed, 1)));
    }
  }
  return 1;
}

std::optional<ContendedLine> judge_shared(const MeasuredKernel& kernel, ContendedLine line,
                                          const InstructionRecord& worst) {
  const double wavefronts = sum_of(line.instructions, &InstructionRecord::wavefronts);
  const double turns = wavefronts / sum_of(line.instructions, &InstructionRecord::executed);
  const std::vector<const WarpAccess*> warps = seen_warps(kernel.sample, worst);
  // Random indices take three or four turns, so without addresses it takes many more.
  line.in_a_warp = !warps.empty()            ? std::min(turns, most_on_one_address(*warps.front()))
                   : turns >= 2 * kManyTurns ? turns
                                             : 1;
  if (line.tries < kManyTurns && line.in_a_warp < std::max(kManyTurns, turns / 2))
    return std::nullopt;
  const auto all = static_cast<double>(kernel.totals.traffic(Access::kShared).actual);
  // Each try also reads the word, which is not counted here.
  const double part = std::min(1.0, (line.tries >= kManyTurns ? 2 : 1) * wavefronts / all);
  line.share = part * std::max(kernel.verdict.busy_share(GpuUnit::kL1).value_or(1) / 0.9,
                               kernel.waits.caused_by(is_one_of(line.instructions)).value_or(0));
  return line;
}

// Whether several warps were seen, and all within a table that would fit in shared memory.
bool keep_to_a_small_table(const std::vector<const WarpAccess*>& warps) {
  std::set<std::uint64_t> addresses;
  for (const WarpAccess* warp : warps) {
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
      if ((warp->active >> lane & 1) != 0) addresses.insert(warp->addresses[lane]);
    }
  }
  return warps.size() > 1 && *addresses.rbegin() - *addresses.begin() < kSmallTable &&
         warps.front()->actual >= 3 * warps.front()->ideal &&
         std::popcount(warps.front()->active) > 16 && !has_regular_step(*warps.front());
}

// Spread over memory, atomics keep all slices of L2 equally busy. Nothing if that was not read.
std::optional<bool> has_hot_slice(const MeasuredKernel& kernel) {
  if (kernel.counters == nullptr) return std::nullopt;
  const std::optional<double> most = kernel.counters->further(format::kCounterAtomicBusy);
  const std::optional<double> mean = kernel.counters->further(format::kCounterMeanAtomicBusy);
  if (!most || !mean) return std::nullopt;
  return *most > 2 * *mean && kernel.verdict.busy_share(GpuUnit::kAtomic) >= kPacingUnit;
}

std::optional<ContendedLine> judge_global(const MeasuredKernel& kernel, ContendedLine line,
                                          const InstructionRecord& worst) {
  constexpr double kWordsInSector = 1.0 * kBytesInSector / kBytesInBank;
  constexpr double kNsForATurn = 2;  // of a float, on an H200; an integer takes less
  const double sectors = sum_of(line.instructions, &InstructionRecord::sectors);
  const std::vector<const WarpAccess*> warps = seen_warps(kernel.sample, worst);
  // Older traces take lanes that are predicated off for active.
  if (warps.empty() && worst.traits.kind == InstructionKind::kUnknown) line.updates = sectors;
  line.in_a_warp = std::max(1.0, line.updates / (sectors * kWordsInSector));
  if (!warps.empty()) {
    line.in_a_warp = most_on_one_address(*warps.front());
    line.updates = std::min(line.updates, sum_of(line.instructions, &InstructionRecord::executed) *
                                              std::popcount(warps.front()->active));
  }
  const std::optional<bool> is_hot = has_hot_slice(kernel);
  if (line.in_a_warp < kManyTurns && line.tries < kManyTurns &&
      !is_hot.value_or(keep_to_a_small_table(warps))) {
    return std::nullopt;
  }
  // A few atomics hold up nothing, even on one address.
  const auto time = static_cast<double>(kernel.sample.launch.duration.value_or(0));
  const double turns = std::max(sectors, line.in_a_warp >= kManyTurns ? line.updates : 0);
  const auto all = static_cast<double>(kernel.totals.traffic(Access::kAtomic).actual);
  line.share = sectors / all;
  if (time > 0 && line.tries < kManyTurns) line.share *= std::min(1.0, kNsForATurn * turns / time);
  return line;
}

}  // namespace

std::vector<ContendedLine> contended_lines(const MeasuredKernel& kernel) {
  std::set<std::pair<Index, std::uint32_t>> seen_in_shared;
  for (const WarpAccess& access : kernel.sample.accesses) {
    if (access.kind == format::AccessKind::kSharedAtomic)
      seen_in_shared.emplace(access.function, access.offset);
  }
  std::vector<ContendedLine> lines;
  for (const bool shared : {false, true}) {
    const auto is_atomic = [&](const InstructionRecord& each) {
      const bool is_known = each.traits.kind == InstructionKind::kAtomic ||
                            each.traits.kind == InstructionKind::kCompareAndSwap;
      if (shared)
        return each.wavefronts > 0 &&
               (is_known || seen_in_shared.contains({each.function, each.offset}));
      return traffic_of(each, Access::kAtomic).actual > 0 &&
             (is_known || each.traits.kind == InstructionKind::kUnknown);
    };
    for (auto& [key, instructions] : by_line(kernel.sample, is_atomic)) {
      std::ranges::stable_sort(instructions, std::greater(), &InstructionRecord::executed);
      const InstructionRecord& worst = *instructions.front();
      const double tries = tries_of(kernel.sample, worst);
      ContendedLine line{instructions, shared, lanes_on(instructions) / tries, 1, tries};
      const std::optional<ContendedLine> found =
          shared ? judge_shared(kernel, line, worst) : judge_global(kernel, line, worst);
      if (found) lines.push_back(*found);
    }
  }
  return lines;
}

bool is_contended(const std::vector<ContendedLine>& contended, const WastefulLine& line) {
  return std::ranges::any_of(contended, [&](const ContendedLine& each) {
    return std::ranges::count(line.instructions, each.instructions.front()) > 0;
  });
}

}  // namespace gprof::analyzer
