#include "analyzer/compare/finding_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/compare/kernel_changes.h"

namespace gprof::analyzer::compare {
namespace {

std::string_view file_name_of(const FindingSnapshot& finding) {
  return std::string_view(finding.file).substr(finding.file.rfind('/') + 1);
}

class FindingJudge {
 public:
  FindingJudge(const Snapshot& before, const Snapshot& after,
               const std::vector<KernelPair>& kernels, Judge& judge)
      : before_(before), after_(after), judge_(judge) {
    std::map<const KernelSnapshot*, const KernelPair*> pair_of;
    for (const KernelPair& pair : kernels) pair_of[pair.before] = pair_of[pair.after] = &pair;
    for (const Snapshot* run : {&before, &after}) {
      for (const FindingSnapshot& finding : run->findings) {
        Owner& owner = owners_[&finding];
        if (finding.kernel == kNone) continue;
        const KernelSnapshot& kernel = run->kernels[finding.kernel];
        owner.kernel = pair_of.at(&kernel);
        if (finding.shape != kNone) owner.shape = &kernel.shapes[finding.shape];
      }
    }
  }

  // Neither folders nor line numbers are needed for a match, since both change with a checkout.
  [[nodiscard]] std::vector<Pair<FindingSnapshot>> pairs() const {
    Pairing pairing(before_.findings, after_.findings);
    const auto match = [&](auto place_key) {
      pairing.match([&](const FindingSnapshot& finding) {
        // A rule about the run reports once for a line on the host, whose text it goes by at first,
        // and one about launches once for a kernel.
        if (finding.scope == Scope::kRun) return finding.rule + " " + place_key(finding);
        const std::string place = finding.scope == Scope::kLine ? place_key(finding) : "launch";
        if (place.empty()) return std::string();
        return fmt::format("{} {} {} {}", fmt::ptr(owners_.at(&finding).kernel), finding.rule,
                           finding.variant, place);
      });
    };
    match([](const FindingSnapshot& finding) {
      return fmt::format("{}:{} {}", file_name_of(finding), finding.line, finding.quote);
    });
    match([](const FindingSnapshot& finding) { return without_blanks(finding.quote); });
    // The line was edited, or a run lacks its text: it is known by its number or its fault's size.
    match([](const FindingSnapshot& finding) {
      return fmt::format("{}:{}", file_name_of(finding), finding.line);
    });
    match([](const FindingSnapshot& finding) {
      return fmt::format("{:.2g}", finding.ratio.value_or(0));
    });
    // With counts, a run blames lines for what one without them blames the launch.
    pairing.match([&](const FindingSnapshot& finding) {
      const KernelPair* kernel = owners_.at(&finding).kernel;
      if (kernel == nullptr || !kernel->counted.empty() || !finding.variant.empty()) {
        return std::string();
      }
      return fmt::format("{} {}", fmt::ptr(kernel), finding.rule);
    });
    return pairing.pairs();
  }

  FindingChange change_of(const Pair<FindingSnapshot>& pair) {
    const FindingSnapshot& finding = pair.latest();
    const Owner& owner = owners_.at(&finding);
    FindingChange change{pair};
    if (owner.kernel != nullptr) {
      const bool is_of_old_name = pair.after == nullptr && is_renamed(*owner.kernel);
      change.kernel = is_of_old_name ? &owner.kernel->before->names : &owner.kernel->latest().names;
    }
    // Asked even of a finding that was kept, so that its line is not called unused.
    const bool accepted =
        pair.after != nullptr && judge_.accepts(finding.rule, change.kernel, finding.quote);
    if (pair.matched() && pair.before->severity == pair.after->severity) return change;

    const bool eased =
        pair.after == nullptr || (pair.matched() && pair.after->severity < pair.before->severity);
    if (is_blind_by_coverage(finding, owner) || is_blind_by_mode(finding, owner)) {
      change.outcome = Outcome::kUnknown;
      change.remark = "the two files do not hold the same evidence for it";
    } else if (is_blind(finding, owner)) {
      change.outcome = Outcome::kUnknown;
      change.remark = why_no_counts(*owner.kernel, *owner.shape);
    } else if (eased) {
      change.outcome = Outcome::kBetter;
    } else if (accepted) {
      change.outcome = Outcome::kAccepted;
    } else {
      change.remark = why_not_gated(finding, owner);
      change.outcome = change.remark.empty() ? Outcome::kRegression : Outcome::kNotJudged;
    }
    return change;
  }

 private:
  struct Owner {
    const KernelPair* kernel = nullptr;
    const ShapeSnapshot* shape = nullptr;
  };

  // A file without our measurements allows fewer rules, and those only by the columns that it has.
  [[nodiscard]] bool is_blind_by_coverage(const FindingSnapshot& finding,
                                          const Owner& owner) const {
    if (!judge_.either_lacks(&Coverage::measurements) || finding.scope == Scope::kLine)
      return false;
    if (finding.scope == Scope::kRun) return true;
    if (!owner.kernel->matched()) return false;
    return finding.scope == Scope::kLaunch || owner.kernel->before->shapes.front().old_counters !=
                                                  owner.kernel->after->shapes.front().old_counters;
  }

  // An addresses run of format 1 judges plain memory accesses, and nothing else.
  [[nodiscard]] bool is_blind_by_mode(const FindingSnapshot& finding, const Owner& owner) const {
    if (finding.at_async_copy) {
      return std::ranges::any_of(owner.kernel->counted, &CountedPair::mixes_instruments);
    }
    if (finding.rule == "uncoalesced-global" || finding.rule == "bank-conflict") return false;
    if (judge_.mixes_untimed()) return true;
    return finding.scope == Scope::kLine &&
           std::ranges::any_of(owner.kernel->counted, [](const CountedPair& pair) {
             return pair.launches.before->counts.memory_only !=
                    pair.launches.after->counts.memory_only;
           });
  }

  // Whether the other run could have had the finding without showing it.
  static bool is_blind(const FindingSnapshot& finding, const Owner& owner) {
    if (finding.scope != Scope::kLine || !owner.kernel->matched()) return false;
    if (owner.kernel->has_counts_for(*owner.shape)) return false;
    return owner.kernel->counted.empty() ||
           std::ranges::any_of(owner.kernel->shapes, [&](const Pair<ShapeSnapshot>& shapes) {
             return shapes.matched() &&
                    (shapes.before == owner.shape || shapes.after == owner.shape);
           });
  }

  // A finding that rests on times comes and goes when they lie near its rule's threshold.
  [[nodiscard]] std::string why_not_gated(const FindingSnapshot& finding,
                                          const Owner& owner) const {
    const GatedFindings gated = judge_.limits().findings;
    if (finding.severity == Severity::kNote) return "it is a note";
    if (gated == GatedFindings::kOff) return "findings are switched off";
    if (gated == GatedFindings::kAll || finding.rule == "exit-without-wait") return {};
    if (finding.scope == Scope::kRun) return "only --findings all judges those about the whole run";
    if (finding.scope != Scope::kKernel && owner.kernel->matched() && !has_changed(*owner.kernel)) {
      return "the kernel's shapes, resources and counts are as they were";
    }
    return {};
  }

  const Snapshot& before_;
  const Snapshot& after_;
  Judge& judge_;
  std::map<const FindingSnapshot*, Owner> owners_;
};

}  // namespace

std::vector<FindingChange> compare_findings(const Snapshot& before, const Snapshot& after,
                                            const std::vector<KernelPair>& kernels, Judge& judge) {
  FindingJudge findings(before, after, kernels, judge);
  std::vector<FindingChange> changes;
  for (const Pair<FindingSnapshot>& pair : findings.pairs()) {
    changes.push_back(findings.change_of(pair));
  }
  return changes;
}

}  // namespace gprof::analyzer::compare
