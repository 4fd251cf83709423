// divergent-branch: a branch leaves much of the kernel's work running on few lanes.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/rules/divergence.h"
#include "analyzer/rules/rules.h"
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

Finding describe(const Line& line, double kernel_executed) {
  const double share = std::min(1.0, line.executed / kernel_executed);
  const double lanes = line.thread_executed / line.executed;
  const bool warn = (line.executed - line.executed_by_elected) / kernel_executed >= kWarningShare;
  Finding finding{.severity = warn ? Severity::kWarning : Severity::kNote,
                  .location = location_of(*line.worst.branch),
                  .ratio = kWarpSize / lanes,
                  .excess_share = share * std::max(0.0, 1 - lanes / kWarpSize)};
  finding.title = fmt::format("divergent {}, {:.3g} of 32 lanes active",
                              line.worst.is_loop ? "loop" : "branch", lanes);
  finding.message = fmt::format(
      "This branch split a warp {} of the {} that it ran. That leaves {} of the kernel's "
      "instructions running on {:.3g} of 32 lanes, on average.",
      format_count(line.branches.divergent_branches), counted(line.branches.executed, "time"),
      format_share(share), lanes);
  if (is_elected_lane(line.worst)) {
    finding.advice =
        "A few lanes run a short stretch while the others wait. That is often intended; if it "
        "can be done once a block, move it there.";
  } else if (line.worst.is_loop) {
    finding.advice =
        "Threads of a warp loop different numbers of times, and all wait for the longest. Give "
        "neighbouring threads equal work, or let a whole warp share each long item.";
  } else {
    finding.advice =
        "Threads of a warp take different paths, which run one after the other. Arrange the work "
        "so that the condition is the same for 32 neighbouring threads.";
  }
  return finding;
}

}  // namespace

std::vector<Finding> find_divergent_branches(const MeasuredKernel& kernel) {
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
  std::vector<Finding> findings;
  for (const auto& [key, line] : lines) {
    const double least = is_elected_lane(line.worst) ? kWarningShare : kNoteShare;
    if (line.executed / kernel_executed >= least)
      findings.push_back(describe(line, kernel_executed));
  }
  return findings;
}

}  // namespace gprof::analyzer
