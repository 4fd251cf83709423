#include "analyzer/rules/rules.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>

#include "analyzer/metrics/statistics.h"
#include "analyzer/rules/library_kernels.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

struct Rule {
  std::string_view id;
  std::vector<Finding> (*find)(const MeasuredKernel&);
};

constexpr std::array kRules = {
    Rule{"uncoalesced-global", find_uncoalesced_global},
    Rule{"bank-conflict", find_bank_conflicts},
    Rule{"divergent-branch", find_divergent_branches},
};

constexpr std::size_t kMostNotesForAKernel = 2;
constexpr double kLeastStakeInALibrary = 0.01;  // of all kernel time

auto importance(const Finding& finding) {
  return std::tuple(finding.severity, finding.time_at_stake, finding.excess_share);
}

// Gathers one kernel's findings from all its shapes and measurements.
class KernelFindings {
 public:
  explicit KernelFindings(const Trace& trace) : trace_(trace) {}

  void judge(const ShapeStats& shape, const WeightedSample& weighted) {
    const SourceSample& sample = trace_.source_samples[weighted.sample];
    const MeasuredKernel measured{trace_.shapes[shape.shape], sample, total_counts(sample),
                                  trace_.sources};
    for (const Rule& rule : kRules) {
      for (Finding& finding : rule.find(measured)) {
        finding.rule = rule.id;
        finding.kernel = measured.shape.kernel;
        finding.shape = shape.shape;
        finding.sample = weighted.sample;
        if (sample.launches > 1) {
          finding.message +=
              " These counts are sums over " + format_count(sample.launches) + " nodes of a graph.";
        }
        if (weighted.time) {
          const double stake = static_cast<double>(*weighted.time) * finding.excess_share;
          finding.time_at_stake = static_cast<Time>(std::min(stake + 0.5, 9e18));
        }
        add(std::move(finding));
      }
    }
  }

  std::vector<Finding> take() {
    std::vector<Finding> findings;
    findings.reserve(by_place_.size());
    for (auto& [place, entry] : by_place_) {
      entry.evidence.time_at_stake = entry.stake;
      findings.push_back(std::move(entry.evidence));
    }
    std::ranges::stable_sort(findings, std::greater(), importance);
    return findings;
  }

 private:
  void add(Finding finding) {
    const Location& at = finding.location;
    const bool has_line = at.source != kNone;
    // Without lines, a rule reports once for a function, at an offset that may vary.
    const auto [entry, added] = by_place_.try_emplace(
        {finding.rule, finding.access, finding.gather,
         has_line ? trace_.sources[at.source].path : "", has_line ? at.line : at.function});
    Tally::add_time(entry->second.stake, finding.time_at_stake);
    if (added || importance(finding) > importance(entry->second.evidence)) {
      entry->second.evidence = std::move(finding);
    }
  }

  struct Entry {
    Finding evidence;
    std::optional<Time> stake;
  };
  using Place =
      std::tuple<std::string_view, std::optional<Access>, bool, std::string, std::uint32_t>;

  const Trace& trace_;
  std::map<Place, Entry> by_place_;
};

// The user can't edit such a kernel, so only a real and costly fault is worth a note.
void soften_for_library(std::vector<Finding>& findings, Time kernel_time) {
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::kNote ||
           share_of(finding.time_at_stake, kernel_time).value_or(0) < kLeastStakeInALibrary;
  });
  for (Finding& finding : findings) {
    finding.severity = Severity::kNote;
    finding.advice =
        "This kernel comes from a library. Try other sizes or another layout for its data, such "
        "as contiguous arrays.";
  }
}

}  // namespace

std::vector<Finding> find_problems(const Trace& trace, const std::vector<KernelStats>& kernels) {
  const Time kernel_time = total_kernel_time(kernels).value_or(0);
  std::vector<Finding> all;
  for (const KernelStats& kernel : kernels) {
    KernelFindings gathered(trace);
    for (const ShapeStats& shape : kernel.shapes) {
      for (const WeightedSample& sample : shape.source_samples) gathered.judge(shape, sample);
    }
    std::vector<Finding> findings = gathered.take();
    if (!findings.empty() && is_library_kernel(trace.kernels[kernel.kernel].name)) {
      soften_for_library(findings, kernel_time);
    }
    std::size_t notes = 0;
    for (Finding& finding : findings) {
      if (finding.severity == Severity::kNote && ++notes > kMostNotesForAKernel) break;
      finding.kernel_share = kernel.share;
      all.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(all, std::greater(), importance);
  return all;
}

}  // namespace gprof::analyzer
