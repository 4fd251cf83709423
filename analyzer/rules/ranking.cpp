#include "analyzer/rules/ranking.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace gprof::analyzer {

bool outranks(const Finding& one, const Finding& other) {
  const auto weight = [](const Finding& finding) {
    return std::tie(finding.is_fatal, finding.severity, finding.time_at_stake,
                    finding.excess_share);
  };
  return weight(one) > weight(other);
}

void rank_findings(std::vector<Finding>& findings) {
  std::optional<Time> cheapest;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::kWarning && finding.time_at_stake &&
        (!cheapest || finding.time_at_stake < cheapest)) {
      cheapest = finding.time_at_stake;
    }
  }
  for (Finding& finding : findings) {
    if (finding.may_rise && cheapest && finding.time_at_stake >= cheapest)
      finding.severity = Severity::kWarning;
  }
  std::ranges::stable_sort(findings, outranks);
}

}  // namespace gprof::analyzer
