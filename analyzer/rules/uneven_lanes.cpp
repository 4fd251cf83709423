// uneven-lanes: the threads of a warp make different numbers of trips round a loop.
#include <fmt/format.h>

#include "analyzer/rules/divergent_lines.h"

namespace gprof::analyzer {
namespace {

std::vector<Finding> find_uneven_lanes(const MeasuredKernel& kernel) {
  std::vector<Finding> findings;
  for (DivergentLine& line : divergent_lines(kernel)) {
    if (!line.is_loop) continue;
    line.finding.title = fmt::format("uneven loop, {:.3g} of 32 lanes active", line.lanes);
    line.finding.advice =
        "Threads of a warp loop different numbers of times, and all wait for the longest. Give "
        "neighbouring threads equal work, or let a whole warp share each long item.";
    findings.push_back(std::move(line.finding));
  }
  return findings;
}

}  // namespace

extern const Rule kUnevenLanesRule = {.id = "uneven-lanes", .judge_lines = find_uneven_lanes};

}  // namespace gprof::analyzer
