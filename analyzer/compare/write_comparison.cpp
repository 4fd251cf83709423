#include "analyzer/compare/write_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analyzer/compare/accepted.h"
#include "analyzer/compare/document.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::compare {
namespace {

constexpr std::size_t kMostNamesInAGap = 6;
constexpr std::size_t kMostQuietRows = 25;
constexpr double kLargestShown = 9e18;  // fits in 64 bits

std::string show(const Change& change, std::optional<double> value) {
  if (!value) return "?";
  const auto whole = std::llround(std::min(*value, kLargestShown));
  switch (change.figure->unit) {
    case Unit::kTime:
      return format_duration(whole);
    case Unit::kBytes:
      return format_bytes(whole);
    case Unit::kRatio:
      return format_ratio(*value);
    case Unit::kShare:
      return format_share(*value);
    case Unit::kCount:
      break;
  }
  return format_count(whole);
}

std::string show_growth(const Change& change) {
  const std::optional<double> growth = change.growth();
  if (!growth) return "";
  if (*growth == 0) return "0%";
  return *growth >= 1 ? format_ratio(*growth + 1) : fmt::format("{:+.1f}%", *growth * 100);
}

std::string show_noise(const Change& change) {
  if (!change.noise || !change.growth()) return "";
  return fmt::format("{:.1f}%", *change.noise / *change.before * 100);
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

// "median time 100 us to 110 us (+10.0%, noise 4.0%, limit 5%)"
std::string describe(const Change& change) {
  std::string remarks = show_growth(change);
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) remarks += fmt::format("{}{} {}", remarks.empty() ? "" : ", ", name, value);
  };
  add("noise", show_noise(change));
  if (change.limit) add("limit", change.limit->text);
  return fmt::format("{}{}{} from {} to {}{}", change.basis, change.basis.empty() ? "" : " ",
                     change.figure->words, show(change, change.before), show(change, change.after),
                     remarks.empty() ? "" : " (" + remarks + ")");
}

std::string label_of(const Kernel* kernel) {
  return kernel != nullptr ? kernel->label : "";
}

class ComparisonWriter {
 public:
  ComparisonWriter(const Comparison& comparison, Form form)
      : comparison_(comparison), document_(form == Form::kMarkdown) {
    document_.paragraph(verdict_line(comparison));
    document_.item(safe_text(comparison.runs.before->path), "before");
    document_.item(safe_text(comparison.runs.after->path), "after");
    for (const std::string& alert : comparison.alerts) document_.alert(alert);
  }

  void add_outcomes(Outcome outcome, std::string_view heading) {
    if (comparison_.count(outcome) == 0) return;
    document_.heading(heading);
    for_each_change([&](const Change& change, const Kernel* kernel) {
      if (change.outcome == outcome) document_.item(label_of(kernel), describe(change));
    });
    for (const FindingChange& finding : comparison_.findings) {
      if (finding.outcome == outcome) add_finding(finding);
    }
  }

  void add_totals() {
    std::vector<Page::Row> rows = {{"The run", "before", "after", "change", "noise", ""}};
    for (const Change& change : comparison_.totals) {
      if (!change.before && !change.after) continue;
      rows.push_back({std::string(change.figure->words), show(change, change.before),
                      show(change, change.after), show_growth(change), show_noise(change),
                      change.limit ? show_outcome(change) : ""});
    }
    document_.table(rows, /*named=*/false);
  }

  void add_kernels() {
    if (comparison_.kernels.empty()) return;
    std::vector<Page::Row> rows = {
        {"Kernel", "launches", "before", "after", "change", "noise", ""}};
    std::size_t quiet = 0;
    for (const KernelChange& kernel : comparison_.kernels) {
      const Outcome outcome = kernel.time.outcome;
      const bool is_quiet =
          kernel.matched() && (outcome == Outcome::kSame || outcome == Outcome::kUnclear);
      if (!is_quiet || ++quiet <= kMostQuietRows) rows.push_back(row_of(kernel));
    }
    document_.table(rows, /*named=*/true);
    document_.paragraph(fmt::format(
        "({}times are the median of one launch, unless marked; ? not measured)",
        quiet > kMostQuietRows
            ? fmt::format("{} more within their limit or noise; ", quiet - kMostQuietRows)
            : ""));
  }

  void add_counts() {
    bool any = false;
    for (const KernelChange& kernel : comparison_.kernels) {
      for (const Change& change : kernel.counts) {
        if (!std::exchange(any, true)) document_.heading("Changed counts");
        const std::string outcome = change.limit ? show_outcome(change) : "";
        document_.item(kernel.latest().names.label,
                       describe(change) + (outcome.empty() ? "" : ": " + outcome));
      }
    }
  }

  void add_findings() {
    if (comparison_.findings.empty()) return;
    document_.heading("Findings");
    std::size_t kept = 0;
    for (const FindingChange& finding : comparison_.findings) {
      if (finding.outcome == Outcome::kSame) {
        ++kept;
      } else {
        add_finding(finding);
      }
    }
    if (kept > 0) document_.item("", fmt::format("{} in both runs", counted(kept, "finding")));
  }

  // For `check`: what a reader of the verdict alone would want to have been told.
  void add_unjudged() {
    bool any = false;
    const auto open = [&] {
      if (!std::exchange(any, true)) document_.heading("Not counted as regressions");
    };
    for_each_change([&](const Change& change, const Kernel* kernel) {
      if (change.outcome != Outcome::kUnclear || change.after < change.before) return;
      open();
      document_.item(label_of(kernel), describe(change) + ": within noise");
    });
    for (const FindingChange& finding : comparison_.findings) {
      const bool open_question =
          finding.outcome == Outcome::kNotJudged || finding.outcome == Outcome::kUnknown;
      if (!open_question || finding.after == nullptr) continue;
      if (finding.after->severity != Severity::kWarning) continue;
      open();
      add_finding(finding);
    }
    for (const KernelChange& kernel : comparison_.kernels) {
      if (kernel.matched()) continue;
      open();
      document_.item(kernel.latest().names.label,
                     kernel.after != nullptr ? "new kernel" : "removed kernel");
    }
  }

  void add_gaps() {
    if (!comparison_.gaps.empty()) document_.heading("Not compared");
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_reason;
    for (const Gap& gap : comparison_.gaps) {
      if (gap.kernel != nullptr) by_reason[{gap.what, gap.reason}].push_back(gap.kernel->label);
    }
    std::set<std::pair<std::string, std::string>> shown;
    for (const Gap& gap : comparison_.gaps) {
      if (!shown.emplace(gap.what, gap.reason).second) continue;
      document_.item(list_some(by_reason[{gap.what, gap.reason}], kMostNamesInAGap),
                     fmt::format("{}; {}", gap.what, gap.reason));
    }
    std::vector<std::string> lines;
    lines.reserve(comparison_.unused_accepted_lines.size());
    for (const std::size_t line : comparison_.unused_accepted_lines) {
      lines.push_back(std::to_string(line));
    }
    if (lines.empty()) return;
    document_.heading("The accepted list");
    document_.paragraph(fmt::format("Nothing matches line{} {}.", lines.size() > 1 ? "s" : "",
                                    list_some(lines, lines.size())));
  }

  void add_lines_to_accept() {
    std::vector<std::string> lines;
    const auto add = [&](std::string_view id, const Kernel* kernel) {
      std::string line = line_to_accept(id, kernel);
      if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
    };
    for_each_change([&](const Change& change, const Kernel* kernel) {
      if (change.outcome == Outcome::kRegression) add(change.figure->id, kernel);
    });
    for (const FindingChange& finding : comparison_.findings) {
      if (finding.outcome == Outcome::kRegression) add(finding.after->rule, finding.kernel);
    }
    if (lines.empty()) return;
    document_.heading("To accept these, put their lines in a file and name it with --accept");
    document_.code_lines(lines);
  }

  void write(std::ostream& out) const { document_.write(out); }

 private:
  template <class Visit>
  void for_each_change(Visit visit) const {
    for (const KernelChange& kernel : comparison_.kernels) {
      visit(kernel.time, &kernel.latest().names);
      for (const Change& change : kernel.counts) visit(change, &kernel.latest().names);
    }
    for (const Change& change : comparison_.totals) visit(change, nullptr);
  }

  static Page::Row row_of(const KernelChange& kernel) {
    const Change& time = kernel.time;
    std::string launches = format_count(kernel.latest().timing.launches);
    if (kernel.matched() && kernel.before->timing.launches != kernel.after->timing.launches) {
      launches = fmt::format("{} to {}", format_count(kernel.before->timing.launches), launches);
    }
    const std::string mark = time.basis == "median" ? "" : fmt::format("{} ", time.basis);
    return {kernel.latest().names.label,
            launches,
            kernel.before != nullptr ? mark + show(time, time.before) : "",
            kernel.after != nullptr ? show(time, time.after) : "",
            show_growth(time),
            show_noise(time),
            kernel.matched()          ? show_outcome(time)
            : kernel.after != nullptr ? "new"
                                      : "removed"};
  }

  void add_finding(const FindingChange& change) {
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
    document_.item(where, text, finding.quote);
  }

  const Comparison& comparison_;
  Document document_;
};

}  // namespace

std::string verdict_line(const Comparison& comparison) {
  const std::size_t regressions = comparison.count(Outcome::kRegression);
  std::string line = regressions > 0 ? counted(regressions, "regression") : "No regression";
  line += comparison.gaps.empty() ? "." : " in what could be compared.";
  if (const std::size_t accepted = comparison.count(Outcome::kAccepted); accepted > 0) {
    line += fmt::format(" {} accepted.", counted(accepted, "change"));
  }
  return line;
}

void write_diff(const Comparison& comparison, Form form, std::ostream& out) {
  if (form == Form::kJson) return write_json_comparison(comparison, out);
  ComparisonWriter writer(comparison, form);
  writer.add_totals();
  writer.add_kernels();
  writer.add_counts();
  writer.add_findings();
  writer.add_gaps();
  writer.write(out);
}

void write_check(const Comparison& comparison, Form form, std::ostream& out) {
  if (form == Form::kJson) return write_json_comparison(comparison, out);
  ComparisonWriter writer(comparison, form);
  writer.add_outcomes(Outcome::kRegression, "Regressions");
  writer.add_outcomes(Outcome::kAccepted, "Accepted");
  writer.add_unjudged();
  writer.add_gaps();
  writer.add_lines_to_accept();
  writer.write(out);
}

}  // namespace gprof::analyzer::compare
