#include "analyzer/rules/symptoms.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <utility>

#include "analyzer/stats/statistics.h"

namespace gprof::analyzer {
namespace {

// A fault, and a rule that it also sets off.
constexpr auto kSymptoms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"pageable-copies", "no-copy-overlap"},
    {"pageable-copies", "host-sync"},
    {"allocation-in-loop", "slow-step"},
    {"allocation-in-loop", "host-sync"},
    {"eager-fallback", "slow-step"},
    {"eager-fallback", "starved-by-host"},
    {"eager-fallback", "launch-bound"},
    {"slow-step", "host-sync"},
    {"slow-step", "small-copies"},
    {"slow-step", "no-copy-overlap"},
    {"host-sync", "small-copies"},
    {"host-sync", "needless-sync"},
    {"host-sync", "no-copy-overlap"},
});

// What costs far more than the fault is no mere symptom of it.
constexpr Time kMostTimesTheFault = 3;

bool is_symptom(const Finding& finding, const Finding& fault) {
  if (!finding.host || finding.host != fault.host) return false;
  const std::string& file = finding.host->file;
  return (file.ends_with(".py") || file.starts_with('<')) &&
         finding.time_at_stake.value_or(0) / kMostTimesTheFault <= fault.time_at_stake &&
         std::ranges::count(kSymptoms, std::pair(fault.rule, finding.rule)) > 0;
}

// One line may run in several loops, feed several GPUs, or wait for one worker in two ways.
bool is_same_fault(const Finding& one, const Finding& other) {
  if (!one.host || one.host != other.host || one.rule != other.rule) return false;
  return one.advice == other.advice || (!one.related.empty() && one.related == other.related);
}

}  // namespace

void drop_symptoms(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::pair(finding.severity, finding.time_at_stake);
  });
  std::vector<Finding> kept;
  for (const Finding& finding : findings) {
    if (std::ranges::any_of(findings, [&](const Finding& one) { return is_symptom(finding, one); }))
      continue;
    const auto same =
        std::ranges::find_if(kept, [&](const Finding& one) { return is_same_fault(finding, one); });
    if (same == kept.end()) {
      kept.push_back(finding);
    } else {
      Tally::add_time(same->time_at_stake, finding.time_at_stake);
    }
  }
  findings = std::move(kept);
}

}  // namespace gprof::analyzer
