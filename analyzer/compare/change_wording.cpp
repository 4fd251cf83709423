#include "analyzer/compare/change_wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analyzer/compare/renames.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::compare {
namespace {

constexpr std::size_t kMostNamesInAGap = 6;

Cell cell_of(const Change& change, std::optional<double> value) {
  return {value, change.figure->unit};
}

std::string show_growth(const Change& change) {
  const std::optional<double> growth = change.growth();
  if (!growth) return "";
  if (*growth == 0) return "0%";
  if (*growth >= 1) return format_ratio(*growth + 1);
  // Rounding must not say that nothing changed, or that nothing is left.
  if (std::abs(*growth) < 0.0005) return "<0.1%";
  return fmt::format("{:+.1f}%", *change.after > 0 ? std::max(*growth * 100, -99.9) : -100);
}

std::string show_noise(const Change& change) {
  if (!change.noise || !change.growth()) return "";
  const double percent = *change.noise / *change.before * 100;
  return percent < 1000 ? fmt::format("{:.1f}%", percent) : ">999%";
}

std::string show_outcome(const Change& change) {
  switch (change.outcome) {
    case Outcome::kSame:
      return "";
    case Outcome::kUnclear:
      return "within noise";
    case Outcome::kRegression:
      return "REGRESSION";
    case Outcome::kNotJudged:
      return "not judged";
    default:
      return std::string(name_of(change.outcome));
  }
}

}  // namespace

std::string describe(const Change& change) {
  std::string remarks = show_growth(change);
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) remarks += fmt::format("{}{} {}", remarks.empty() ? "" : ", ", name, value);
  };
  add("noise", show_noise(change));
  if (change.limit) add("limit", change.limit->text);
  return fmt::format(
      "{}{} from {} to {}{}", change.basis ? fmt::format("{} ", name_of(*change.basis)) : "",
      change.figure->words, cell_of(change, change.before).words("?"),
      cell_of(change, change.after).words("?"), remarks.empty() ? "" : " (" + remarks + ")");
}

std::string label_of(const Kernel* kernel) {
  return kernel != nullptr ? kernel->label : "";
}

std::string describe_with_outcome(const Change& change) {
  const std::string outcome = change.limit ? show_outcome(change) : "";
  return describe(change) + (outcome.empty() ? "" : ": " + outcome);
}

std::vector<Cell> row_of(const Change& total) {
  return {std::string(total.figure->words),
          cell_of(total, total.before),
          cell_of(total, total.after),
          show_growth(total),
          show_noise(total),
          total.limit ? show_outcome(total) : ""};
}

std::string label_of(const KernelChange& kernel) {
  const std::string& label = kernel.latest().names.label;
  return is_renamed(kernel) ? fmt::format("{} to {}", kernel.before->names.label, label) : label;
}

std::vector<Cell> row_of(const KernelChange& kernel) {
  const Change& time = kernel.time;
  std::string launches = format_count(kernel.latest().timing.launches);
  if (kernel.matched() && kernel.before->timing.launches != kernel.after->timing.launches) {
    launches = fmt::format("{} to {}", format_count(kernel.before->timing.launches), launches);
  }
  Cell before = cell_of(time, time.before);
  if (time.basis && time.basis != Basis::kMedian) {
    before.lead = fmt::format("{} ", name_of(*time.basis));
  }
  return {label_of(kernel),
          launches,
          kernel.before != nullptr ? before : Cell(),
          kernel.after != nullptr ? cell_of(time, time.after) : Cell(),
          show_growth(time),
          show_noise(time),
          kernel.matched()          ? show_outcome(time)
          : kernel.after != nullptr ? "new"
                                    : "removed"};
}

Detail describe(const FindingChange& change) {
  const FindingSnapshot& finding = change.latest();
  const bool unknown = change.outcome == Outcome::kUnknown;
  std::string_view state = "now a";
  if (change.before == nullptr) state = unknown ? "seen only after:" : "gained";
  if (change.after == nullptr) state = unknown ? "seen only before:" : "lost";
  std::string text =
      fmt::format("{} {} [{}] {}", state, name_of(finding.severity), finding.rule, finding.title);
  if (change.outcome == Outcome::kAccepted) text += " (accepted)";
  if (change.outcome == Outcome::kNotJudged && finding.severity == Severity::kWarning) {
    text += fmt::format(" (not judged: {})", change.remark);
  }
  std::string where = label_of(change.kernel);
  if (!finding.place.empty()) where += (where.empty() ? "" : " at ") + finding.place;
  return {where, text};
}

std::vector<Detail> describe_gaps(const Comparison& comparison) {
  std::vector<Detail> lines;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_reason;
  for (const Gap& gap : comparison.gaps) {
    if (gap.kernel != nullptr) by_reason[{gap.what, gap.reason}].push_back(gap.kernel->label);
  }
  std::set<std::pair<std::string, std::string>> shown;
  for (const Gap& gap : comparison.gaps) {
    if (!shown.emplace(gap.what, gap.reason).second) continue;
    lines.push_back({list_some(by_reason[{gap.what, gap.reason}], kMostNamesInAGap),
                     fmt::format("{}; {}", gap.what, gap.reason)});
  }
  return lines;
}

}  // namespace gprof::analyzer::compare
