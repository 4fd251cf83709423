#include "analyzer/compare/write_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/compare/accepted.h"
#include "analyzer/compare/change_wording.h"
#include "analyzer/report/layout.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::compare {
namespace {

constexpr std::size_t kMostQuietRows = 25;

class ComparisonWriter {
 public:
  explicit ComparisonWriter(const Comparison& comparison) : comparison_(comparison) {
    document_.paragraph("", verdict_line(comparison));
    document_.item(safe_text(comparison.runs.before->path), "before");
    document_.item(safe_text(comparison.runs.after->path), "after");
    for (const std::string& alert : comparison.alerts) document_.alert(alert);
  }

  void add_outcomes(Outcome outcome, const char* heading) {
    if (comparison_.count(outcome) == 0) return;
    document_.heading(heading);
    for_each_change([&](const Change& change, const Kernel* kernel) {
      if (change.outcome != outcome) return;
      mark_next(outcome);
      document_.item(label_of(kernel), describe(change));
    });
    for (const FindingChange& finding : comparison_.findings) {
      if (finding.outcome == outcome) add_finding(finding);
    }
  }

  void add_totals() {
    Grid grid{.headings = {"The run", "before", "after", "change", "noise", ""},
              .unknown = "?",
              .has_names = false};
    for (const Change& change : comparison_.totals) {
      if (!change.before && !change.after) continue;
      if (grid.rows.empty()) document_.gap();
      mark_next(change.outcome, grid.rows.size());
      grid.rows.push_back(row_of(change));
    }
    document_.table(std::move(grid));
    if (!comparison_.totals.empty() && comparison_.runs.before->steady &&
        comparison_.runs.after->steady)
      document_.line("(the GPU's times are without start-up and warm-up)");
  }

  void add_kernels() {
    if (comparison_.kernels.empty()) return;
    Grid grid{.headings = {"Kernel", "launches", "before", "after", "change", "noise", ""},
              .unknown = "?"};
    document_.gap();
    std::size_t quiet = 0;
    for (const KernelChange& kernel : comparison_.kernels) {
      const Outcome outcome = kernel.time.outcome;
      const bool is_quiet =
          kernel.matched() && (outcome == Outcome::kSame || outcome == Outcome::kUnclear);
      if (is_quiet && ++quiet > kMostQuietRows) continue;
      mark_next(outcome, grid.rows.size());
      grid.rows.push_back(row_of(kernel));
    }
    document_.table(std::move(grid));
    document_.paragraph(
        "", fmt::format(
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
        mark_next(change.outcome);
        document_.item(kernel.latest().names.label, describe_with_outcome(change));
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
    for (const Detail& gap : describe_gaps(comparison_)) document_.item(gap.name, gap.value);
    std::vector<std::string> lines;
    lines.reserve(comparison_.unused_accepted_lines.size());
    for (const std::size_t line : comparison_.unused_accepted_lines) {
      lines.push_back(std::to_string(line));
    }
    if (lines.empty()) return;
    document_.heading("The accepted list");
    document_.paragraph("", fmt::format("Nothing matches line{} {}.", lines.size() > 1 ? "s" : "",
                                        list_all(lines)));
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
    for (std::string& line : lines) document_.command("    ", std::move(line));
  }

  void end_opening() { opening_ = document_.blocks().size(); }

  ComparisonWords take() { return {std::move(document_), opening_, std::move(outcomes_)}; }

 private:
  template <class Visit>
  void for_each_change(Visit visit) const {
    for (const KernelChange& kernel : comparison_.kernels) {
      visit(kernel.time, &kernel.latest().names);
      for (const Change& change : kernel.counts) visit(change, &kernel.latest().names);
    }
    for (const Change& change : comparison_.totals) visit(change, nullptr);
  }

  void mark_next(Outcome outcome, std::size_t row = 0) {
    outcomes_[{document_.blocks().size(), row}] = outcome;
  }

  void add_finding(const FindingChange& change) {
    const Detail words = describe(change);
    mark_next(change.outcome);
    document_.item(words.name, words.value, change.latest().quote);
  }

  const Comparison& comparison_;
  Document document_;
  std::size_t opening_ = 0;
  decltype(ComparisonWords::outcomes) outcomes_;
};

}  // namespace

std::string verdict_line(const Comparison& comparison) {
  const std::size_t regressions = comparison.count(Outcome::kRegression);
  if (regressions == 0 && !comparison.why_nothing_compared.empty()) {
    return fmt::format("Nothing could be compared: {}.", comparison.why_nothing_compared);
  }
  std::string line = regressions > 0 ? counted(regressions, "regression") : "No regression";
  line += comparison.gaps.empty() ? "." : " in what could be compared.";
  if (const std::size_t accepted = comparison.count(Outcome::kAccepted); accepted > 0) {
    line += fmt::format(" {} accepted.", counted(accepted, "change"));
  }
  return line;
}

ComparisonWords diff_words(const Comparison& comparison) {
  ComparisonWriter writer(comparison);
  writer.add_totals();
  writer.end_opening();
  writer.add_kernels();
  writer.add_counts();
  writer.add_findings();
  writer.add_gaps();
  return writer.take();
}

ComparisonWords check_words(const Comparison& comparison) {
  ComparisonWriter writer(comparison);
  writer.add_outcomes(Outcome::kRegression, "Regressions");
  writer.add_outcomes(Outcome::kAccepted, "Accepted");
  writer.add_unjudged();
  writer.add_gaps();
  writer.add_lines_to_accept();
  writer.end_opening();
  return writer.take();
}

void write_diff(const Comparison& comparison, Form form, std::ostream& out) {
  if (form == Form::kJson) return write_json_comparison(comparison, out);
  (form == Form::kMarkdown ? write_markdown : write_text)(diff_words(comparison).document, out);
}

void write_check(const Comparison& comparison, Form form, std::ostream& out) {
  if (form == Form::kJson) return write_json_comparison(comparison, out);
  (form == Form::kMarkdown ? write_markdown : write_text)(check_words(comparison).document, out);
}

}  // namespace gprof::analyzer::compare
