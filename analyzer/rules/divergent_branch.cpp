// divergent-branch: a branch leaves much of the kernel's work running on few lanes.
#include <fmt/format.h>

#include "analyzer/rules/divergent_lines.h"
#include "analyzer/rules/predicated_lines.h"

namespace gprof::analyzer {
namespace {

std::vector<Finding> find_divergent_branches(const MeasuredKernel& kernel) {
  std::vector<Finding> findings = find_predicated_lines(kernel);
  for (DivergentLine& line : divergent_lines(kernel)) {
    if (line.is_loop) continue;
    line.finding.title = fmt::format("divergent branch, {:.3g} of 32 lanes active", line.lanes);
    line.finding.advice =
        line.is_elected_lane
            ? "A few lanes run a short stretch while the others wait. That is often intended; if "
              "it can be done once a block, move it there."
            : "Threads of a warp take different paths, which run one after the other. Arrange the "
              "work so that the condition is the same for 32 neighbouring threads.";
    findings.push_back(std::move(line.finding));
  }
  return findings;
}

}  // namespace

extern const Rule kDivergentBranchRule = {.id = "divergent-branch",
                                          .judge_lines = find_divergent_branches};

}  // namespace gprof::analyzer
