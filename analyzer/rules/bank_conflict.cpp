// bank-conflict: a line's shared-memory accesses take more passes than their bytes need.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/atomics.h"
#include "analyzer/rules/bank_advice.h"
#include "analyzer/rules/pace.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Where shared memory does not set the pace, a conflict costs only what warps wait for it.
constexpr double kConflictWaitsForWarning = 0.2;

void bound_conflict(const MeasuredKernel& kernel, Finding& finding) {
  constexpr double kReachableL1 = 0.9;
  const std::optional<double> busy = kernel.verdict.busy_share(GpuUnit::kL1);
  const std::optional<double> waiting = kernel.waits.share_of({"short_scoreboard", "mio_throttle"});
  const bool is_relaxed = busy && *busy < kPacingUnit;
  const double cost =
      finding.excess_share * (is_relaxed ? waiting.value_or(*busy / kReachableL1) : 1);
  finding.gain_share =
      std::min(cost, kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kL2, GpuUnit::kIssue,
                                              GpuUnit::kTensor, GpuUnit::kFp64}));
  if (!is_relaxed || cost >= kConflictWaitsForWarning) return;
  finding.severity = Severity::kNote;
  finding.message +=
      fmt::format(" Shared memory is at most {} busy, so this costs little.", format_share(*busy));
}

std::vector<Finding> find_bank_conflicts(const MeasuredKernel& kernel) {
  const std::uint64_t wavefronts = kernel.totals.traffic(Access::kShared).actual;
  const std::vector<ContendedLine> contended = contended_lines(kernel);
  std::vector<Finding> findings;
  for (WastefulLine& line : wasteful_lines(kernel, Access::kShared, wavefronts)) {
    if (is_contended(contended, line)) continue;
    Finding& finding = line.finding;
    const Traffic& traffic = line.traffic;
    finding.title =
        fmt::format("bank conflicts, {} the wavefronts it needs", format_ratio(*finding.ratio));
    finding.message = fmt::format(
        "{}'s shared-memory accesses take {} wavefronts (passes over the banks) where {} would do "
        "({}). The excess is {} of {}.",
        subject_of(finding.location), format_count(traffic.judged), format_count(traffic.ideal),
        format_ratio(*finding.ratio), format_share(finding.excess_share),
        kernel.totals.is_whole(Access::kShared) ? "the kernel's wavefronts"
                                                : "the wavefronts outside cp.async");
    bound_conflict(kernel, finding);
    advise_on_conflict(kernel, line);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

extern const Rule kBankConflictRule = {
    .id = "bank-conflict", .judge_lines = find_bank_conflicts, .judges_debug_builds = true};

}  // namespace gprof::analyzer
