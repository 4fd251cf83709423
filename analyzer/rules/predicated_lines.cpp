#include "analyzer/rules/predicated_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/text/units.h"
#include "collector/format/lane_width.h"

namespace gprof::analyzer {
namespace {

using format::InstructionRecord;

constexpr double kMostSparseLanes = 12;
constexpr double kSparseForWarning = 0.35;  // of the launch's time

// Counts don't tell a warp with a few lanes on from several with none, which is how a good
// reduction ends. But an access of up to four bytes to shared memory needs one wavefront if any
// lane is on.
bool shows_its_working_warps(const InstructionRecord& each) {
  const std::uint32_t width = format::lane_width_of(each);
  return width > 0 && width <= 4 && each.ideal_wavefronts > 0 &&
         each.predicated_off > each.thread_executed / 2;
}

}  // namespace

std::vector<Finding> find_predicated_lines(const MeasuredKernel& kernel) {
  std::vector<Finding> findings;
  for (const auto& [key, accesses] : by_line(kernel.sample, shows_its_working_warps)) {
    const InstructionRecord& first = *accesses.front();
    const double lanes =
        lanes_on(accesses) / sum_of(accesses, &InstructionRecord::ideal_wavefronts);
    // One lane that stores its warp's result does so once, and not in a loop.
    if (first.file == kNone || lanes > kMostSparseLanes || lanes < 2 ||
        sum_of(accesses, &InstructionRecord::executed) <
            8.0 * static_cast<double>(kernel.sample.instructions.front().executed)) {
      continue;
    }
    // The condition is on this line or the one before, and all lanes work it out.
    double executed = 0;
    for (const InstructionRecord& each : kernel.sample.instructions) {
      const bool is_condition =
          each.line + 1 == first.line &&
          text_at(kernel.sources, location_of(each)).find("if") != std::string_view::npos;
      if (each.file == first.file && each.inlined_at == first.inlined_at &&
          (each.line == first.line || is_condition))
        executed += static_cast<double>(each.executed);
    }
    const double share = executed / static_cast<double>(kernel.totals.executed);
    const double excess = share * (1 - lanes / kWarpSize);
    // An access takes its turn at shared memory whether or not any lane is on.
    const double gain =
        std::min(excess, kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kL2, GpuUnit::kL1}));
    if (gain < kSparseForWarning) continue;
    findings.push_back(
        {.severity = kernel.verdict.busiest ? Severity::kWarning : Severity::kNote,
         .location = location_of(first),
         .ratio = kWarpSize / lanes,
         .excess_share = excess,
         .gain_share = gain,
         .title = fmt::format("divergent condition, {:.3g} of 32 lanes work", lanes),
         .message = fmt::format(
             "The compiler made this line conditional without a branch, so every warp runs it. In "
             "those that have any work, {:.3g} of 32 lanes do. With its condition, it is {} of the "
             "kernel's instructions.",
             lanes, format_share(share)),
         .advice =
             "Give the work to neighbouring threads, with a cheap test. In a reduction, halve "
             "the step each time: if (tid < step) s[tid] += s[tid + step]."});
  }
  return findings;
}

}  // namespace gprof::analyzer
