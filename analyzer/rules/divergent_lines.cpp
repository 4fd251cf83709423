#include "analyzer/rules/divergent_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/rules/divergence.h"
#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/stats/addresses/block_lanes.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kWarningShare = 0.1;  // of the kernel's instructions
constexpr double kNoteShare = 0.05;
constexpr double kShortStretch = 64;  // instructions each time that the branch splits a warp

// As in `if (lane == 0) atomicAdd(...)`: an idiom, with nothing to gain.
bool is_elected_lane(const Divergence& divergence) {
  const auto splits = static_cast<double>(divergence.branch->divergent_branches);
  return !divergence.is_loop && divergence.executed_by_handful >= divergence.executed / 2 &&
         divergence.executed <= kShortStretch * splits;
}

// The branches of one line.
struct Line {
  Divergence worst;
  SourceCounts branches;
  double executed = 0;
  double thread_executed = 0;
  double executed_by_elected = 0;
};

DivergentLine judge_line(const Line& line, const MeasuredKernel& kernel) {
  const auto kernel_executed = static_cast<double>(kernel.totals.executed);
  const double share = std::min(1.0, line.executed / kernel_executed);
  const double lanes = line.thread_executed / line.executed;
  const bool warn = (line.executed - line.executed_by_elected) / kernel_executed >= kWarningShare;
  const bool is_loop = line.worst.is_loop || line.worst.guards_loop;
  Finding finding{.severity = warn ? Severity::kWarning : Severity::kNote,
                  .location = location_of(*line.worst.branch),
                  .ratio = kWarpSize / lanes,
                  .excess_share = share * std::max(0.0, 1 - lanes / kWarpSize)};
  // Full warps would do the same work in fewer instructions, but move the same data.
  finding.gain_share =
      std::min(finding.excess_share, kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kL2}));
  finding.message = fmt::format(
      "This {} split a warp {} of the {} that it ran. That leaves {} of the kernel's "
      "instructions running on {:.3g} of 32 lanes, on average.",
      is_loop ? "loop's test" : "branch", format_count(line.branches.divergent_branches),
      counted(line.branches.executed, "time"), format_share(share), lanes);
  return {std::move(finding), lanes, is_loop, is_elected_lane(line.worst)};
}

DivergentLine judge_seen_line(const NarrowCode& code, const InstructionEstimate& all,
                              const MeasuredKernel& kernel) {
  constexpr double kHandfulOfLanes = 4;
  const double share = code.executed / all.executed;
  const double lanes = code.thread_executed / code.executed;
  const bool elected =
      !code.is_loop && lanes <= kHandfulOfLanes && code.executed <= kShortStretch * code.entries;
  const bool warn = share >= kWarningShare && !elected && !all.has_unseen_loop;
  Finding finding{
      .severity = warn ? Severity::kWarning : Severity::kNote,
      .location = {code.branch->file, code.branch->line,
                   kernel.sample.instructions.front().function, code.branch->last_offset()},
      .ratio = kWarpSize / lanes,
      .excess_share = share * (1 - lanes / kWarpSize)};
  finding.gain_share = finding.excess_share;
  finding.message = fmt::format(
      "The code {} ran on {:.3g} of 32 lanes, on average. It is about {} of the kernel's "
      "instructions{}.",
      code.is_loop ? "in this loop" : "under this branch", lanes, format_share(share),
      all.has_unseen_loop ? ", a loop with no memory access aside" : "");
  return {std::move(finding), lanes, code.is_loop, elected};
}

// For an addresses run, which has the lanes of some basic blocks and no count of branches.
std::vector<DivergentLine> seen_divergent_lines(const MeasuredKernel& kernel) {
  std::map<std::pair<Index, std::uint32_t>, NarrowCode> lines;
  for (const NarrowCode& code : find_narrow_code(kernel.sample.blocks)) {
    const BasicBlock& branch = *code.branch;
    NarrowCode& line = lines[{branch.file, branch.file == kNone ? 0 : branch.line}];
    if (code.entries > line.entries) line.branch = code.branch;
    line.is_loop |= code.is_loop;
    line.entries += code.entries;
    line.executed += code.executed;
    line.thread_executed += code.thread_executed;
  }
  std::vector<DivergentLine> found;
  if (lines.empty()) return found;
  const InstructionEstimate all = *estimate_instructions(kernel.sample.blocks);
  for (const auto& [key, code] : lines) {
    DivergentLine line = judge_seen_line(code, all, kernel);
    const double least = line.is_elected_lane ? kWarningShare : kNoteShare;
    if (code.executed / all.executed >= least) found.push_back(std::move(line));
  }
  return found;
}

}  // namespace

std::vector<DivergentLine> divergent_lines(const MeasuredKernel& kernel) {
  if (kernel.sample.is_memory_only()) return seen_divergent_lines(kernel);
  std::map<LineKey, Line> lines;
  for (const Divergence& divergence : find_divergence(kernel.shape, kernel.sample)) {
    // A short loop round a compare-and-swap is contention, and its threads have equal work.
    if (divergence.retries && static_cast<double>(divergence.instructions) <= kShortStretch)
      continue;
    Line& line = lines[line_key(*divergence.branch)];
    if (divergence.executed > line.worst.executed) line.worst = divergence;
    line.branches.add(*divergence.branch);
    line.executed += divergence.executed;
    line.thread_executed += divergence.thread_executed;
    if (is_elected_lane(divergence)) line.executed_by_elected += divergence.executed;
  }

  const auto kernel_executed = static_cast<double>(kernel.totals.executed);
  std::vector<DivergentLine> found;
  for (const auto& [key, line] : lines) {
    const double least = is_elected_lane(line.worst) ? kWarningShare : kNoteShare;
    if (line.executed / kernel_executed >= least) found.push_back(judge_line(line, kernel));
  }
  return found;
}

}  // namespace gprof::analyzer
