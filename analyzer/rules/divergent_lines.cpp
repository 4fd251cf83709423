#include "analyzer/rules/divergent_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/rules/divergence.h"
#include "analyzer/rules/wasteful_lines.h"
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
      std::min(finding.excess_share, kernel.verdict.headroom({Unit::kDram, Unit::kL2}));
  finding.message = fmt::format(
      "This {} split a warp {} of the {} that it ran. That leaves {} of the kernel's "
      "instructions running on {:.3g} of 32 lanes, on average.",
      is_loop ? "loop's test" : "branch", format_count(line.branches.divergent_branches),
      counted(line.branches.executed, "time"), format_share(share), lanes);
  return {std::move(finding), lanes, is_loop, is_elected_lane(line.worst)};
}

}  // namespace

std::vector<DivergentLine> divergent_lines(const MeasuredKernel& kernel) {
  std::map<std::pair<Index, std::uint32_t>, Line> lines;
  for (const Divergence& divergence : find_divergence(kernel.shape, kernel.sample)) {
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
