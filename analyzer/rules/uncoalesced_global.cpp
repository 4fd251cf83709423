// uncoalesced-global: a line's loads, stores or atomics touch more sectors than their bytes need.
#include <fmt/format.h>

#include "analyzer/rules/rules.h"
#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// One sector too many for each request is the cost of straddling a boundary, as a halo does. That
// doubles an access narrow enough to fit in one sector.
bool merely_straddles(const Traffic& traffic) {
  return traffic.excess() <= std::min(traffic.requests, traffic.ideal);
}

std::string advice_for(Access access, const Traffic& traffic) {
  if (merely_straddles(traffic)) {
    return "A warp's addresses straddle a 32-byte boundary. If you can, align the start of each "
           "row to 32 bytes; for a stencil's halo this cost is normal.";
  }
  if (access == Access::kStore) {
    return "Neighbouring threads write far apart. Let threadIdx.x run along the last index; for a "
           "transpose, stage a tile in shared memory.";
  }
  if (access == Access::kAtomic) {
    return "Neighbouring threads update far apart. Gather the updates in shared memory, then add "
           "them to consecutive addresses.";
  }
  return "Neighbouring threads read far apart. Let threadIdx.x run along the last index; if the "
         "index comes from data, reorder the data so that neighbours lie close.";
}

}  // namespace

std::vector<Finding> find_uncoalesced_global(const MeasuredKernel& kernel) {
  std::uint64_t sectors = 0;
  for (const Access access : kGlobalAccesses) {
    add_capped(sectors, kernel.totals.traffic(access).actual);
  }
  std::vector<Finding> findings;
  for (const Access access : kGlobalAccesses) {
    for (auto& [finding, traffic] : wasteful_lines(kernel.sample, access, sectors)) {
      if (merely_straddles(traffic)) finding.severity = Severity::kNote;
      finding.title = fmt::format("uncoalesced {}, {} the sectors it needs", name_of(access),
                                  format_ratio(finding.ratio));
      finding.message = fmt::format(
          "{}'s global {}s touch {} sectors of 32 bytes where {} would do ({}). The excess is {} "
          "of the kernel's sectors.",
          subject_of(finding.location), name_of(access), format_count(traffic.judged),
          format_count(traffic.ideal), format_ratio(finding.ratio),
          format_share(finding.excess_share));
      finding.advice = advice_for(access, traffic);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace gprof::analyzer
