#include "analyzer/rules/symptoms.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "analyzer/rules/ranking.h"
#include "analyzer/stats/kinds/kernel_kinds.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/library_kernels.h"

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

// These tell why a line gets a library's slow kernel, and how to get another.
constexpr auto kAboutALibrarysChoice =
    std::to_array<std::string_view>({"no-tensor-cores", "unaligned-gemm", "copy-kernel"});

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
  std::ranges::stable_sort(findings, outranks);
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

void drop_futile_library_notes(const Trace& trace, std::vector<Finding>& findings) {
  std::vector<HostPlace> explained;
  for (const Finding& finding : findings) {
    if (finding.host && std::ranges::count(kAboutALibrarysChoice, finding.rule) > 0)
      explained.push_back(*finding.host);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.kernel == kNone || !is_library_kernel(trace.kernels[finding.kernel])) return false;
    if (finding.scope == Scope::kLine) return std::ranges::count(explained, finding.host) > 0;
    if (finding.scope != Scope::kLaunch) return false;
    // An optimizer's grid follows from the model. Only for a product's tiles are sizes chosen.
    const WorkKind kind = kind_of(trace.kernels[finding.kernel]);
    return kind == WorkKind::kOptimizer ||
           (finding.rule == "tail-wave" && kind != WorkKind::kGemm &&
            kind != WorkKind::kConvolution);
  });
}

}  // namespace gprof::analyzer
