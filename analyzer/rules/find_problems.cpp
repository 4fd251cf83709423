#include "analyzer/rules/find_problems.h"

#include <algorithm>

#include "analyzer/rules/kernel_findings.h"
#include "analyzer/rules/ranking.h"
#include "analyzer/rules/rules.h"
#include "analyzer/rules/symptoms.h"
#include "analyzer/stats/host/line_costs.h"
#include "analyzer/text/library_kernels.h"

namespace gprof::analyzer {
namespace {

// The line that launches most of the finding's shape or, failing that, of its kernel.
void add_launching_line(const JobFacts& job, Finding& finding) {
  if (finding.host || finding.kernel == kNone) return;
  const ShapeLine* most = main_line(job.host, [&](Index shape) { return shape == finding.shape; });
  if (most == nullptr) {
    most = main_line(job.host,
                     [&](Index shape) { return job.trace.shapes[shape].kernel == finding.kernel; });
  }
  if (most == nullptr) return;
  finding.host = job.host.lines[most->line].place;
  finding.operation = most->operation;
}

bool can_judge_run(const Trace& trace, const Rule& rule) {
  if (rule.judge_run == nullptr && rule.judge_host == nullptr) return false;
  if (trace.is_untimed() || !trace.has_true_starts()) return false;
  const auto is_unsized_copy = [&](const GpuOp& op) {
    return op.kind == OpKind::kCopy && !trace.bytes_of(op);
  };
  return std::ranges::all_of(rule.needs, [&](bool Coverage::*need) {
    if (need == &Coverage::copies && std::ranges::any_of(trace.ops, is_unsized_copy)) return false;
    return need == nullptr || trace.coverage.*need;
  });
}

}  // namespace

std::vector<Finding> find_run_problems(const RunFacts& run) {
  std::vector<Finding> all;
  for (const Rule& rule : rules()) {
    if (!can_judge_run(run.trace, rule)) continue;
    std::vector<Finding> found;
    if (rule.judge_host != nullptr) {
      found = rule.judge_host(run);
    } else if (std::optional<Finding> finding = rule.judge_run(run)) {
      if (finding->kernel != kNone && is_library_kernel(run.trace.kernels[finding->kernel]))
        finding->severity = Severity::kNote;
      found.push_back(std::move(*finding));
    }
    for (Finding& finding : found) {
      finding.rule = rule.id;
      finding.scope = Scope::kRun;
      all.push_back(std::move(finding));
    }
  }
  drop_symptoms(all);
  return all;
}

std::vector<Finding> find_problems(const JobFacts& job, const std::vector<KernelStats>& kernels,
                                   std::vector<Finding> about_the_run) {
  const Time kernel_time = judged_kernel_time(kernels);
  std::vector<Finding> all;
  for (const KernelStats& kernel : kernels) {
    std::ranges::move(findings_of(job.trace, kernel, job.times, kernel_time),
                      std::back_inserter(all));
  }
  std::ranges::move(about_the_run, std::back_inserter(all));
  for (const Rule& rule : rules()) {
    std::optional<Finding> finding = rule.judge_job != nullptr ? rule.judge_job(job) : std::nullopt;
    if (!finding) continue;
    finding->rule = rule.id;
    finding->scope = Scope::kRun;
    all.push_back(std::move(*finding));
  }
  for (Finding& finding : all) add_launching_line(job, finding);
  drop_futile_library_notes(job.trace, all);
  rank_findings(all);
  return all;
}

}  // namespace gprof::analyzer
