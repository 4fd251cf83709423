#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/present/explain.h"
#include "analyzer/present/history_wording.h"
#include "analyzer/present/next_command.h"
#include "analyzer/present/rank_remarks.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/report/kind_sections.h"
#include "analyzer/report/line_section.h"
#include "analyzer/report/report.h"
#include "analyzer/report/sections.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kHeight = 40;
constexpr std::size_t kAlertLines = 12;
constexpr std::size_t kMostKernels = 8;
constexpr std::size_t kFewestKernels = 3;
constexpr std::size_t kMostLines = 5;  // and then as many kernels
constexpr std::size_t kMostFindings = 5;
constexpr std::size_t kMostBareWarnings = 4;       // after those
constexpr std::size_t kFindingsBeforeKernels = 3;  // the table shrinks to make room for these
constexpr std::size_t kMostReasons = 3;
constexpr std::size_t kReasonLines = 6;

bool is_about_stalls(const Trace& trace) {
  return !trace.stall_samples.empty() && (samples_stalls(trace) || trace.source_samples.empty());
}

Document opening(const Trace& trace, const Analysis& analysis) {
  Document page;
  const std::vector<std::string> all = alerts(trace, analysis);
  const std::size_t shown = std::min(all.size(), kAlertLines / 2);
  for (std::size_t alert = 0; alert < shown; ++alert) {
    // Each one still to come keeps two lines.
    page.alert(all[alert], kAlertLines - height_of(page) - 2 * (shown - alert - 1));
  }
  if (shown < all.size()) {
    page.alert(fmt::format("And {} more{}.", all.size() - shown,
                           trace.complete() ? "" : "; this trace is incomplete"));
  }
  if (analysis.counts.gpu_ops == 0) return page;
  page.gap();
  page.line(headline(trace, analysis));
  add_step_remarks(page, trace, analysis, Length::kBrief);
  page.paragraph("", time_remarks(trace, analysis),
                 leads_with_steps(analysis) || trace.chosen ? 3 : 2);
  page.paragraph("", contrast_remark(analysis.history), 2);
  page.paragraph("", communication_remark(analysis), 1);
  // One gap is worth a line if it is a tenth of the run. Of steps, the slow ones say more.
  const std::vector<IdleGap>& gaps = analysis.idle.large;
  if (!leads_with_steps(analysis) && !gaps.empty() &&
      gaps.front().idle >= analysis.times.run / 10) {
    const IdleGap& gap = gaps.front();
    const std::string gpu = idle_gpu(trace, analysis, gap);
    const std::string text =
        fmt::format("Longest gap {}{}: {}.", format_duration(gap.idle),
                    gpu.empty() ? "" : " on " + gpu, describe_gap(trace, analysis, gap));
    if (gpu.empty()) {
      page.line(text);
    } else {
      page.paragraph("", text, 2);
    }
  }
  page.gap();
  return page;
}

std::vector<NotMeasured> not_measured_and_judged(const Analysis& analysis) {
  std::set<Index> set_apart;
  for (const KernelStats& kernel : analysis.kernels) {
    for (const ShapeStats& shape : kernel.shapes) {
      if (shape.judged.launches == 0) set_apart.insert(shape.shape);
    }
  }
  std::vector<NotMeasured> entries = analysis.not_measured;
  std::erase_if(entries, [&](const NotMeasured& entry) { return set_apart.contains(entry.shape); });
  return entries;
}

Document closing(const Trace& trace, const Analysis& analysis, std::string_view path) {
  Document page;
  std::vector<NotMeasuredGroup> groups =
      group_by_reason(trace, analysis.kernels, not_measured_and_judged(analysis));
  // The user's lines need the room more.
  const std::size_t parts = analysis.host.lines.empty() ? 1 : 2;
  const std::size_t shown = std::min(groups.size(), (kMostReasons + parts - 1) / parts);
  std::set<std::string> reasons;
  for (std::size_t position = 0; position < shown; ++position) {
    NotMeasuredGroup& group = groups[position];
    const auto says_it = [&](const format::Notice& notice) {
      return notice.message == group.reason;
    };
    const bool is_repeated = !reasons.insert(group.reason).second;
    if (is_repeated || std::ranges::any_of(analysis.notices, says_it)) group.reason = "see above";
    page.paragraph(
        "Not measured: ", describe(trace, analysis, group, group.kernels.size() == 1 ? 1 : 0),
        kReasonLines / parts - height_of(page) - (shown - position - 1));
  }
  if (shown < groups.size()) {
    page.line(
        fmt::format("Not measured: more, for {}.", counted(groups.size() - shown, "other reason")));
  }
  page.paragraph("Full report: ", "gprof-analyze report " + as_shell_word(path), 2);
  add_addresses_command(page, trace, analysis, path);
  return page;
}

// One line for each, as far as they have one of the user's to name. Returns how many.
std::size_t add_more_warnings(Document& page, const Trace& trace, const Analysis& analysis,
                              std::size_t first) {
  std::size_t position = first;
  for (; position < std::min(analysis.findings.size(), first + kMostBareWarnings); ++position) {
    const Finding& finding = analysis.findings[position];
    if (finding.severity != Severity::kWarning || !finding.host) break;
    const std::string place =
        finding.location.source != kNone ? place_of(trace, finding) : place_in_words(*finding.host);
    page.line(fmt::format("{}. {}  {}", position + 1, place, title_with_share(finding)));
  }
  return position - first;
}

Document middle(const Trace& trace, const Analysis& analysis, std::size_t kernels,
                std::size_t findings) {
  Document page;
  add_kernel_table(page, trace, analysis, kernels, Length::kBrief);
  add_kinds_in_brief(page, analysis);
  page.gap();
  add_host_lines(page, trace, analysis, kernels, kTerminalWidth);
  page.gap();
  for (std::size_t position = 0; position < findings; ++position) {
    add_finding(page, trace, analysis.findings[position], position + 1, Length::kBrief);
  }
  if (analysis.findings.empty() && !is_about_stalls(trace)) page.line(no_findings_remark(analysis));
  findings += add_more_warnings(page, trace, analysis, findings);
  if (const std::size_t rest = analysis.findings.size() - findings; rest > 0) {
    const auto warnings =
        std::ranges::count(analysis.findings.begin() + findings, analysis.findings.end(),
                           Severity::kWarning, &Finding::severity);
    std::vector<std::string> kinds;
    if (warnings > 0) kinds.push_back(counted(warnings, "warning"));
    if (rest - warnings > 0) kinds.push_back(counted(rest - warnings, "note"));
    page.line(fmt::format("Not shown: {}.", list_all(kinds)));
  }
  page.gap();
  return page;
}

// As many of the costliest kernels as keep the page within `height`.
void add_top_stalls(Document& page, const Trace& trace, const Analysis& analysis,
                    std::size_t height) {
  Document stalls;
  stalls.line("Where warps wait, by share of samples:");
  for (const KernelStats& kernel : analysis.kernels) {
    const auto shape = std::ranges::find_if(
        kernel.shapes, [](const ShapeStats& one) { return one.stalls.has_value(); });
    if (shape == kernel.shapes.end()) continue;
    Document one;
    add_stalls(one, trace, *shape, Length::kBrief);
    if (height_of(page) + height_of(stalls) + height_of(one) >= height) break;
    stalls.append(one);
  }
  if (height_of(stalls) == 1) return;
  page.append(stalls);
  page.gap();
}

}  // namespace

void write_summary(const Trace& trace, const Analysis& analysis, std::string_view path,
                   std::ostream& out) {
  Document page = opening(trace, analysis);
  if (analysis.counts.gpu_ops > 0) {
    const Document end = closing(trace, analysis, path);
    const std::size_t warnings =
        std::ranges::count(analysis.findings, Severity::kWarning, &Finding::severity);
    // Stalls are what such a run was made for, so they get the room.
    const bool stalls = is_about_stalls(trace);
    std::size_t kernels = stalls ? kFewestKernels + 2 : kMostKernels;
    if (!analysis.host.lines.empty()) kernels = std::min(kernels, kMostLines);
    // Notes only fill up a short list.
    std::size_t findings =
        std::min(analysis.findings.size(),
                 stalls ? 1 : std::clamp(warnings, kFindingsBeforeKernels, kMostFindings));
    Document body = middle(trace, analysis, kernels, findings);
    while (height_of(page) + height_of(body) + height_of(end) > kHeight && findings > 0) {
      if (findings <= kFindingsBeforeKernels && kernels > kFewestKernels) {
        --kernels;
      } else {
        --findings;
      }
      body = middle(trace, analysis, kernels, findings);
    }
    while (height_of(page) + height_of(body) + height_of(end) > kHeight && kernels > 1) {
      body = middle(trace, analysis, --kernels, findings);
    }
    page.append(body);
    if (stalls) add_top_stalls(page, trace, analysis, kHeight - std::min(kHeight, height_of(end)));
    page.append(end);
  }
  write_text(page, out);
}

}  // namespace gprof::analyzer
