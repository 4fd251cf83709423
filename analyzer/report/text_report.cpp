#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/present/details/kernel_depth.h"
#include "analyzer/present/details/kernel_details.h"
#include "analyzer/present/details/run_details.h"
#include "analyzer/present/explain.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/report/kind_sections.h"
#include "analyzer/report/line_section.h"
#include "analyzer/report/report.h"
#include "analyzer/report/report_parts.h"
#include "analyzer/report/sections.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::string_view kIndent = "  ";
constexpr std::size_t kNameLines = 3;
constexpr std::size_t kLinesListed = 25;
constexpr std::size_t kKernelsNamedForAReason = 5;
constexpr std::size_t kShapesListed = 12;
constexpr std::size_t kRangesListed = 50;  // a loop may give each step's range a name of its own
// A framework runs more kernels than anyone reads about, and its user can edit none of them.
constexpr std::size_t kManyKernels = 25;
constexpr std::size_t kLibraryKernelsInDetail = 5;

using ChosenKernels = std::vector<const KernelStats*>;

// Of many kernels, the user's own, the costliest, and those with a finding.
ChosenKernels kernels_in_detail(const Trace& trace, const Analysis& analysis) {
  ChosenKernels chosen;
  std::size_t library_kernels = 0;
  for (const KernelStats& kernel : analysis.kernels) {
    if (analysis.kernels.size() <= kManyKernels ||
        !is_library_kernel(trace.kernels[kernel.kernel]) ||
        (kernel.judged.launches > 0 && library_kernels++ < kLibraryKernelsInDetail) ||
        analysis.kernel_flags[kernel.kernel]) {
      chosen.push_back(&kernel);
    }
  }
  return chosen;
}

void open_findings(Document& page, const Analysis& analysis) {
  page.section("Findings");
  if (analysis.findings.empty()) page.line(no_findings_remark(analysis));
  if (!analysis.findings.empty()) {
    page.paragraph("",
                   "Warnings, then notes, each by the time at stake. That is a bound on what a fix "
                   "can save, not a prediction; the bounds of several findings overlap.");
    page.gap();
  }
}

void add_findings(Document& page, const Trace& trace, const Analysis& analysis) {
  for (std::size_t position = 0; position < analysis.findings.size(); ++position) {
    add_finding(page, trace, analysis.findings[position], position + 1, Length::kFull);
    page.gap();
  }
}

void add_all_stalls(Document& page, const Trace& trace, const ChosenKernels& kernels) {
  bool first = true;
  for (const KernelStats* kernel : kernels) {
    for (const ShapeStats& shape : kernel->shapes) {
      if (!shape.stalls) continue;
      if (std::exchange(first, false))
        page.section("Stalls (where warps were, as shares of samples)");
      add_stalls(page, trace, shape, Length::kFull);
      page.gap();
    }
  }
}

// Why there is no verdict is said once, under "Not measured".
void add_shape(Document& page, std::string_view indent, const Trace& trace, const ShapeStats& shape,
               bool in_depth) {
  const bool said = !shape.verdict.bound && !shape.counters;
  page.details(indent,
               {{"verdict", said ? std::string(kNotMeasured) : describe_verdict(trace, shape)}});
  page.details(indent, shape_details(trace, shape));
  if (!in_depth) return;
  add_depth(page, trace, shape);
  page.gap();
  if (shape.stalls) add_stalls(page, trace, shape, Length::kFull);
  page.gap();
}

void add_not_measured(Document& page, const Trace& trace, const Analysis& analysis) {
  if (analysis.not_measured.empty()) return;
  page.section("Not measured");
  for (const NotMeasuredGroup& group :
       group_by_reason(trace, analysis.kernels, analysis.not_measured)) {
    page.paragraph("- ", describe(trace, analysis, group, kKernelsNamedForAReason));
  }
}

enum class Depth : std::uint8_t { kMainShape, kMeasuredShapes, kAll };

void add_kernel(Document& page, const Trace& trace, const KernelStats& stats, Depth depth) {
  const bool in_depth = depth == Depth::kAll;
  const Kernel& kernel = trace.kernels[stats.kernel];
  page.gap();
  if (in_depth) {
    page.section(kernel.label);
  } else {
    page.line(kernel.label);
  }
  if (const std::string name = safe_text(kernel.name); name != kernel.label) {
    page.paragraph(std::string(kIndent), name, kNameLines);
  }
  page.details(kIndent, timing_details(stats.timing));
  page.details(kIndent, first_launch_details(stats));
  if (stats.shapes.size() == 1) {
    page.details(kIndent, {{"shape", describe_shape(trace.shapes[stats.main_shape().shape])}});
    add_shape(page, kIndent, trace, stats.main_shape(), in_depth);
    return;
  }

  // A kernel can have thousands of shapes, of which only a few are measured.
  const Table shapes = shape_table(trace, stats.shapes);
  Grid others = grid_of(shapes.only({"grid", "launches", "work_ns", "work_median_ns"}));
  others.headings.front() = "  Other shapes";
  std::vector<std::vector<Cell>> rows = std::exchange(others.rows, {});
  std::size_t unlisted = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const ShapeStats& shape = stats.shapes[row];
    const std::string name =
        fmt::format("{}{}", kIndent, describe_shape(trace.shapes[shape.shape]));
    const bool measured =
        shape.counters || shape.live || !shape.source_samples.empty() || !shape.metrics.empty();
    if (row == 0 || (measured && depth != Depth::kMainShape)) {
      page.line(name);
      page.details("    ", timing_details(shape.timing));
      add_shape(page, "    ", trace, shape, in_depth);
    } else if (in_depth || others.rows.size() < kShapesListed) {
      others.rows.emplace_back(std::move(rows[row])).front() = name;
    } else {
      ++unlisted;
    }
  }
  page.table(std::move(others));
  if (unlisted > 0)
    page.line(fmt::format("  and {} more; --json lists them", format_count(unlisted)));
}

void add_kernels(ReportParts& parts, const Trace& trace, const Analysis& analysis,
                 const ChosenKernels& chosen) {
  if (analysis.kernels.empty()) return;
  Document& page = parts.all_kernels;
  const bool many = analysis.kernels.size() > kManyKernels;
  if (many) {
    page.section("All kernels");
    add_kernel_table(page, trace, analysis, analysis.kernels.size(), Length::kFull);
  }
  page.section("Kernels (counts are for one launch)");
  if (const std::size_t rest = analysis.kernels.size() - chosen.size(); rest > 0) {
    page.line(fmt::format("For the details and stalls of the other {}, give --kernel REGEX.",
                          counted(rest, "library kernel")));
  }
  for (const KernelStats* kernel : chosen) {
    const bool is_brief = many && is_library_kernel(trace.kernels[kernel->kernel]);
    add_kernel(parts.kernels.emplace_back(), trace, *kernel,
               is_brief ? Depth::kMainShape : Depth::kMeasuredShapes);
  }
}

void add_totals(Document& page, std::string title, Grid grid) {
  if (grid.rows.empty()) return;
  page.section(std::move(title));
  page.table(std::move(grid));
}

void add_transfers(Document& page, const Trace& trace, const Analysis& analysis) {
  const Table::Keys keys = {"kind", "count", "total_ns", "bytes", "bytes_per_second"};
  constexpr std::size_t kAmount = 3;
  Grid copies = grid_of(copy_table(trace, analysis).only(keys));
  if (analysis.activity.memsets.count > 0) {
    copies.rows.push_back(grid_of(memset_record(trace, analysis).only(keys)).rows.front());
  }
  add_totals(page, "Copies and memsets", std::move(copies));

  const Table unified = unified_memory_table(trace, analysis);
  Grid events = grid_of(unified.only(keys));
  for (std::size_t row = 0; row < unified.size(); ++row) {
    const Value faults = unified.cell(row, "faults");
    if (faults.is_known()) events.rows[row][kAmount] = counted(faults.as_unsigned(), "fault");
  }
  add_totals(page, "Unified memory", std::move(events));
}

void add_ranges(Document& page, const Trace& trace, const Analysis& analysis) {
  const Activity& activity = analysis.activity;
  if (activity.ranges.empty() && trace.unmatched_range_ends == 0) return;
  page.section(trace.coverage.nvtx ? "NVTX" : "Ranges and operators");
  Grid grid = grid_of(
      range_table(trace, analysis)
          .only({"label", "count", "total_ns", "gpu_ops", "gpu_ns", "kernel_ns", "idle_ns"}),
      kRangesListed);
  const std::size_t more = activity.ranges.size() - grid.rows.size();
  for (std::size_t row = 0; row < grid.rows.size(); ++row) {
    if (activity.ranges[row].is_mark) grid.rows[row].resize(2);
  }
  const OutsideRanges outside = activity.outside_ranges.value_or(OutsideRanges{});
  if (outside.gpu_ops > 0) {
    std::vector<Cell> row = grid_of(outside_ranges_record(trace, analysis)).rows.front();
    row.insert(row.begin(), {"(in no range)", {}, {}});
    grid.rows.push_back(std::move(row));
  }
  page.table(std::move(grid));
  if (more > 0) page.line(fmt::format("({} more; --json lists them)", format_count(more)));
  if (outside.from_other_threads > 0) {
    page.paragraph("", fmt::format("A range holds only what its own thread launched. Threads with "
                                   "no range launched {}.",
                                   format_count(outside.from_other_threads)));
  }
  if (activity.unclosed_ranges > 0) {
    page.line(fmt::format("Never closed: {}, counted to the end of the process.",
                          counted(activity.unclosed_ranges, "range")));
  }
  if (trace.unmatched_range_ends > 0) {
    page.line(fmt::format("Unmatched: {} with no range open.",
                          counted(trace.unmatched_range_ends, "pop or end", "pops or ends")));
  }
}

void add_activity(Document& page, const Trace& trace, const Analysis& analysis) {
  add_transfers(page, trace, analysis);
  add_ranges(page, trace, analysis);
  const Table calls = api_call_table(trace, analysis);
  add_totals(
      page, "API calls",
      grid_of(trace.coverage.call_results ? calls : calls.only({"name", "count", "total_ns"})));
  add_totals(page, "Synchronisation", grid_of(wait_table(trace, analysis)));
  add_totals(page, "Loading code, and the profiler's own time",
             grid_of(overhead_table(trace, analysis)));
  if (std::ranges::count(analysis.activity.overheads, name_of(format::OverheadKind::kTracing),
                         &Total::name) > 0) {
    page.line(
        "(tracing includes waiting for the program's own GPU work, which still counts as busy)");
  }
}

}  // namespace

ReportParts kernel_report_parts(const Trace& trace, const Analysis& analysis) {
  ReportParts parts;
  for (const std::string& alert : alerts(trace, analysis)) parts.alerts.alert(alert);
  parts.alerts.gap();
  add_kernel_table(parts.kernel_table, trace, analysis, analysis.kernels.size(), Length::kFull);
  for (const KernelStats& kernel : analysis.kernels)
    add_kernel(parts.kernels.emplace_back(), trace, kernel, Depth::kAll);
  open_findings(parts.findings, analysis);
  add_not_measured(parts.not_measured, trace, analysis);
  return parts;
}

ReportParts report_parts(const Trace& trace, const Analysis& analysis, std::string_view path,
                         std::size_t width) {
  ReportParts parts;
  const ChosenKernels chosen = kernels_in_detail(trace, analysis);
  for (const std::string& alert : alerts(trace, analysis)) parts.alerts.alert(alert);
  parts.alerts.gap();
  if (analysis.counts.gpu_ops > 0) {
    parts.headline.line(headline(trace, analysis));
    add_step_remarks(parts.headline, trace, analysis, Length::kFull);
    parts.headline.paragraph("", time_remarks(trace, analysis));
    parts.headline.gap();
    add_kernel_table(parts.kernel_table, trace, analysis, kManyKernels,
                     analysis.kernels.size() > kManyKernels ? Length::kBrief : Length::kFull);
    parts.kernel_table.gap();
    add_host_lines(parts.host_lines, trace, analysis, kLinesListed, width);
    open_findings(parts.findings, analysis);
    add_all_stalls(parts.stalls, trace, chosen);
    add_not_measured(parts.not_measured, trace, analysis);
  }
  add_history(parts.history, trace, analysis);
  add_step_section(parts.steps, trace, analysis);
  if (analysis.counts.gpu_ops > 0 && (trace.has_whole_run() || analysis.times.work.valid())) {
    parts.time.section("Where the time went");
    add_time_breakdown(parts.time, trace, analysis);
  }
  add_kinds(parts.time, trace, analysis);
  add_memory_lines(parts.time, trace, analysis);
  add_communication(parts.communication, trace, analysis);
  parts.run.section("Run");
  parts.run.details("", run_details(trace, analysis));
  add_kernels(parts, trace, analysis, chosen);
  add_activity(parts.activity, trace, analysis);
  add_addresses_command(parts.next_command, trace, analysis, path);
  return parts;
}

Document kernel_report(const Trace& trace, const Analysis& analysis) {
  const ReportParts parts = kernel_report_parts(trace, analysis);
  Document page = parts.alerts;
  page.append(parts.kernel_table);
  for (const Document& kernel : parts.kernels) page.append(kernel);
  page.append(parts.findings);
  add_findings(page, trace, analysis);
  page.append(parts.not_measured);
  return page;
}

void write_text_report(const Trace& trace, const Analysis& analysis, std::string_view path,
                       std::ostream& out) {
  const ReportParts parts = report_parts(trace, analysis, path, kTerminalWidth);
  Document page;
  for (const Document* part : {&parts.alerts, &parts.headline, &parts.kernel_table,
                               &parts.host_lines, &parts.history, &parts.findings})
    page.append(*part);
  if (analysis.counts.gpu_ops > 0) add_findings(page, trace, analysis);
  for (const Document* part : {&parts.stalls, &parts.not_measured, &parts.steps, &parts.time,
                               &parts.communication, &parts.run, &parts.all_kernels})
    page.append(*part);
  for (const Document& kernel : parts.kernels) page.append(kernel);
  page.append(parts.activity);
  page.append(parts.next_command);
  write_text(page, out);
}

}  // namespace gprof::analyzer
