#include "analyzer/report/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "analyzer/present/explain.h"
#include "analyzer/present/next_command.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/stats/addresses/pattern_wording.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "collector/format/redaction.h"

namespace gprof::analyzer {
namespace {

constexpr std::string_view kUnknownMark = "?";

void add_untimed_table(Document& page, const Table& kernels, std::size_t most) {
  Grid grid = grid_of(kernels.only({"label", "launches", "global_load_efficiency",
                                    "global_store_efficiency", "shared_efficiency"}),
                      most);
  grid.headings = {"Kernel", "Launches", "Loads", "Stores", "Shared"};
  grid.unknown = kUnknownMark;
  const std::size_t more = kernels.size() - grid.rows.size();
  page.table(std::move(grid));
  page.line(fmt::format("({}efficiency: ideal over actual sectors or wavefronts; ? not measured)",
                        more > 0 ? format_count(more) + " more; " : ""));
}

// Null unless its usual words are so long that they would cut `align1` out of a label.
const char* bound_in_brief(const Verdict& verdict) {
  if (verdict.bound == Bound::kTooLittleWork) return "little work";
  if (verdict.limit == GpuUnit::kIssue) return "issue";
  const bool is_both =
      verdict.limit == GpuUnit::kL1 && limit_in_words(verdict) == unit_in_words(GpuUnit::kL1);
  return is_both ? "L1, shared" : nullptr;
}

// The costliest, with the times of their judged launches alone. Nothing if little is set apart.
std::optional<std::vector<KernelStats>> judged_kernels(const Analysis& analysis, std::size_t most) {
  constexpr Time kLittlePart = 20;
  const Time all = analysis.kernel_time.value_or(0);
  if (all - judged_kernel_time(analysis.kernels) <= all / kLittlePart) return std::nullopt;
  if (!leads_with_steps(analysis) && analysis.steps.autotuning == 0) return std::nullopt;
  std::vector<const KernelStats*> ranked;
  for (const KernelStats& kernel : analysis.kernels) {
    if (kernel.judged.launches > 0) ranked.push_back(&kernel);
  }
  std::ranges::stable_sort(ranked, std::greater(), &KernelStats::judged_share);
  std::vector<KernelStats> kernels;
  for (const KernelStats* each : std::span(ranked).first(std::min(most, ranked.size()))) {
    KernelStats& kernel = kernels.emplace_back(*each);
    kernel.timing = kernel.judged;
    kernel.share = kernel.judged_share;
  }
  return kernels;
}

}  // namespace

void add_kernel_table(Document& page, const Trace& trace, const Analysis& analysis,
                      std::size_t most, Length length) {
  if (analysis.kernels.empty()) return;
  if (trace.is_untimed()) return add_untimed_table(page, kernel_table(trace, analysis), most);
  const std::optional<std::vector<KernelStats>> judged =
      length == Length::kBrief ? judged_kernels(analysis, most) : std::nullopt;
  const std::vector<KernelStats>& kernels = judged ? *judged : analysis.kernels;
  const Table table = kernel_table_of(trace, analysis, kernels);
  Grid grid =
      grid_of(table.only({"label", "launches", "work_ns", "share", "work_median_ns"}), most);
  grid.unknown = kUnknownMark;
  grid.headings.emplace_back("Occupancy");
  const auto shown = std::span(kernels).first(grid.rows.size());
  // With no verdict at all, the room is better spent on the names.
  const bool verdicts = std::ranges::any_of(shown, [](const KernelStats& kernel) {
    return kernel.main_shape().verdict.bound.has_value();
  });
  if (verdicts) grid.headings.insert(grid.headings.end(), {"DRAM", "Bound by"});
  bool any_unknown = false;
  bool any_of_one_shape = false;
  const auto noted = [&](Value value) {
    any_unknown = any_unknown || !value.is_known();
    return value;
  };
  for (std::size_t row = 0; row < shown.size(); ++row) {
    const auto share = [&](std::string_view key) {
      return to_words(noted(table.cell(row, key)), Unit::kShare, kUnknownMark);
    };
    noted(table.cell(row, "median_ns"));
    std::vector<Cell>& cells = grid.rows[row];
    // The median of all shapes may be that of launches which the verdict says nothing about.
    const ShapeStats& shape = shown[row].main_shape();
    const Timing& of_shape = judged ? shape.judged : shape.timing;
    if (shape.verdict.bound && of_shape.work_median &&
        of_shape.launches < shown[row].timing.launches) {
      cells.back() = Cell(of_shape.work_median, Unit::kDuration);
      cells.back().lead = "*";
      any_of_one_shape = true;
    }
    cells.emplace_back(
        fmt::format("{} of {:>4}", share("achieved_occupancy"), share("theoretical_occupancy")));
    if (!verdicts) continue;
    const Verdict& verdict = shape.verdict;
    cells.emplace_back(noted(verdict.busy_share(GpuUnit::kDram)), Unit::kShare);
    const char* const brief = bound_in_brief(verdict);
    cells.emplace_back(brief != nullptr ? brief : noted(table.cell(row, "bound_by")), Unit::kText);
  }
  page.table(std::move(grid));

  std::string legend = "occupancy: achieved of theoretical";
  if (verdicts) legend += "; DRAM: of peak";
  if (judged) legend = "without what is set apart; " + legend;
  if (shown.size() < analysis.kernels.size()) {
    legend =
        fmt::format("{} more; {}", format_count(analysis.kernels.size() - shown.size()), legend);
  }
  if (any_of_one_shape) legend += "; * its top shape";
  if (has_estimates(shown)) legend += "; ~ includes an estimate";
  if (any_unknown) legend += "; ? not measured";
  page.paragraph("", fmt::format("({})", legend));
  page.paragraph("", waiting_remark(trace, shown));
  page.paragraph("", untraced_remark(trace, shown));
}

std::string blamed_by(const Trace& trace, const Finding& finding, const std::string& place) {
  if (finding.host && finding.kernel == kNone && finding.process == kNone) return place;
  return label_of(trace, finding) + (place.empty() ? "" : "  " + place);
}

std::string evidence_of(const Finding& finding) {
  std::string evidence = finding.message;
  if (finding.time_at_stake) {
    evidence += " At stake: up to " + format_duration(*finding.time_at_stake);
    if (finding.stake_share)
      evidence += ", " + format_share(*finding.stake_share) + " of kernel time";
    if (finding.likely_gain)
      evidence += "; a fix is likely to save " + format_duration(*finding.likely_gain);
    evidence += ".";
  }
  return evidence;
}

std::vector<FindingLine> other_lines_of(const Finding& finding) {
  std::vector<FindingLine> lines;
  if (finding.host && finding.location.source != kNone)
    lines.push_back({"Launched at", *finding.host});
  for (const HostPlace& place : finding.related) lines.push_back({"See also", place});
  return lines;
}

void add_finding(Document& page, const Trace& trace, const Finding& finding, std::size_t number,
                 Length length) {
  constexpr std::size_t kBriefPlaceWidth = 40;
  const bool full = length == Length::kFull;
  const std::string prefix = fmt::format("{}. ", number);
  const std::string indent(prefix.size(), ' ');
  const auto label_and = [&](const std::string& place) { return blamed_by(trace, finding, place); };
  if (full) {
    page.paragraph(prefix, fmt::format("{} [{}]  {}", name_of(finding.severity), finding.rule,
                                       label_and(place_of(trace, finding, /*whole_path=*/true))));
  } else {
    const std::string where =
        prefix + label_and(elide_middle(place_of(trace, finding),
                                        kBriefPlaceWidth + display_width(finding.operation)));
    const std::string what =
        (finding.severity == Severity::kNote ? "note: " : "") + title_with_share(finding);
    if (display_width(where) + 2 + display_width(what) <= kTerminalWidth) {
      page.line(fmt::format("{}  {}", where, what));
    } else {
      page.line(where);
      page.line(indent + what);
    }
  }

  if (const auto quote = quote_of(trace, finding)) page.line(fmt::format("{}  {}", indent, *quote));
  if (const std::string problem = source_problem_of(trace, finding); !problem.empty()) {
    page.paragraph(indent + "  ", fmt::format("({})", problem), full ? SIZE_MAX : 1);
  }
  for (const Location& call : finding.inlined_at) {
    const Finding at{.location = call};
    page.line(fmt::format("{}  inlined at {}  {}", indent, place_of(trace, at),
                          quote_of(trace, at).value_or("")));
  }
  if (full) {
    page.paragraph(indent, evidence_of(finding));
    for (const auto& [lead, place] : other_lines_of(finding)) {
      const std::optional<std::string> quote = quote_of(trace, place);
      page.line(fmt::format("{}{} {}{}", indent, lead, place_in_words(place),
                            quote ? "  " + *quote : ""));
    }
  }
  if (finding.pattern) {
    for (const std::string& line : draw_access(*finding.pattern->example))
      page.line(fmt::format("{}  {}", indent, line));
  }
  const bool adds_pattern = finding.pattern && !full;
  page.paragraph(indent,
                 (adds_pattern ? describe_pattern(*finding.pattern) + " " : "") + finding.advice);
}

void add_addresses_command(Document& page, const Trace& trace, const Analysis& analysis,
                           std::string_view path) {
  const std::optional<std::string> command = addresses_command(trace, analysis, path);
  if (!command) return;
  page.gap();
  page.line(std::string(kBeforeAddressesCommand));
  if (trace.launchers.front().info.ranks > 1) {
    page.line("Start it in every rank, with the mpirun, srun or torchrun of the first run.");
  }
  if (command->find(format::kRedacted) != std::string::npos) {
    page.line(fmt::format("Put your own value back where it says {}.", format::kRedacted));
  }
  page.command("  ", *command);
}

}  // namespace gprof::analyzer
