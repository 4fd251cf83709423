// low-reuse: a clean kernel saturates a path to memory by loading the same bytes again and again.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/rules/pace.h"
#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/stats/addresses/block_lanes.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using format::InstructionRecord;

constexpr std::array kPaths = {GpuUnit::kL1, GpuUnit::kL2, GpuUnit::kLink};
constexpr double kSaturatedPath = 0.65;
constexpr double kLeastRepeats = 8;      // bytes loaded, for each that DRAM moves
constexpr double kMostWaste = 0.2;       // of the traffic; more is another rule's to report
constexpr double kFewestProducts = 0.4;  // for each load; with fewer, nothing could share it
constexpr double kMostProducts = 12;     // a thread's patch of 8 by 8 has 16
constexpr double kReuseForWarning = 0.3;

double bytes_moved(const InstructionRecord& each) {
  return 32.0 * static_cast<double>(each.sectors) + 128.0 * static_cast<double>(each.wavefronts);
}

bool moves_data(const InstructionRecord& each) {
  return bytes_moved(each) > 0 && each.global_stores == 0 &&
         each.traits.kind != format::InstructionKind::kAtomic &&
         each.traits.kind != format::InstructionKind::kCompareAndSwap;
}

std::string way_to_reuse(GpuUnit unit, bool is_shared, double products) {
  const char* patch = products < 3 ? "4 by 4 or 8 by 8" : "8 by 8";
  const std::string in_registers = fmt::format(
      "each thread compute several neighbouring results, such as {} of a matrix product, and load "
      "what they have in common once, into registers.",
      patch);
  if (is_shared) return "Let " + in_registers;
  if (unit != GpuUnit::kL1) {
    return "Let each block compute more results, and load what they have in common once, into "
           "registers or a tile of shared memory.";
  }
  return "Load what a block's threads have in common once, into a tile of shared memory. That is "
         "no faster than a hit in L1, so most is gained if you also let " +
         in_registers;
}

std::vector<Finding> find_low_reuse(const MeasuredKernel& kernel) {
  const Verdict& verdict = kernel.verdict;
  const GpuUnit unit =
      *std::ranges::max_element(kPaths, {}, [&](GpuUnit each) { return verdict.busy_share(each); });
  const double busy = verdict.busy_share(unit).value_or(0);
  const double rival = 1 - verdict.headroom({GpuUnit::kDram, GpuUnit::kIssue, GpuUnit::kTensor,
                                             GpuUnit::kFp64, GpuUnit::kSfu});
  if (busy < kSaturatedPath || rival > busy - 0.1 || !verdict.dram_bytes ||
      kernel.totals.active_lanes() < kFewLanes)
    return {};

  Traffic traffic = kernel.totals.global_traffic();
  traffic.add(kernel.totals.traffic(Access::kShared));
  if (static_cast<double>(traffic.excess()) > kMostWaste * static_cast<double>(traffic.actual))
    return {};
  double loads = 0;
  double bytes = 0;
  double products = 0;
  for (const InstructionRecord& each : kernel.sample.instructions) {
    const auto executed = static_cast<double>(each.executed);
    if (each.traits.kind == format::InstructionKind::kMultiplyAdd) products += executed;
    if (!moves_data(each)) continue;
    loads += executed;
    bytes += bytes_moved(each);
  }
  if (loads == 0 || products < kFewestProducts * loads || products > kMostProducts * loads ||
      bytes < kLeastRepeats * *verdict.dram_bytes) {
    return {};
  }

  const std::map<LineKey, Instructions> lines = by_line(kernel.sample, moves_data);
  const Instructions& main = std::ranges::max_element(lines, {}, [](const auto& line) {
                               double moved = 0;
                               for (const auto* each : line.second) moved += bytes_moved(*each);
                               return moved;
                             })->second;
  const bool is_shared = sum_of(main, &InstructionRecord::sectors) == 0;
  // The products remain, while the loads and their addresses go.
  const double kept = products / static_cast<double>(kernel.totals.executed);
  const double gain =
      std::min(verdict.headroom(GpuUnit::kIssue, kept),
               verdict.headroom({GpuUnit::kDram, GpuUnit::kTensor, GpuUnit::kFp64, GpuUnit::kSfu}));
  const std::string_view path = unit != GpuUnit::kL1 ? unit_in_words(unit)
                                : is_shared          ? "shared memory"
                                                     : "L1";
  return {
      {.severity = gain >= kReuseForWarning ? Severity::kWarning : Severity::kNote,
       .location = location_of(*main.front()),
       .excess_share = 1 - *verdict.dram_bytes / bytes,
       .gain_share = gain,
       .title = fmt::format("low reuse, {:.2g} multiply-adds a load", products / loads),
       .message = fmt::format(
           "The kernel's accesses are clean, but keep {} {} busy: they move {}, while DRAM moves "
           "{}. So the same bytes are loaded again and again, for only {:.2g} multiply-adds each "
           "time.",
           path, format_share(busy), format_bytes(capped_count(bytes)),
           format_bytes(capped_count(*verdict.dram_bytes)), products / loads),
       .advice = way_to_reuse(unit, is_shared, products / loads)}};
}

}  // namespace

extern const Rule kLowReuseRule = {.id = "low-reuse", .judge_lines = find_low_reuse};

}  // namespace gprof::analyzer
