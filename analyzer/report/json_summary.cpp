#include "analyzer/report/json_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "analyzer/present/explain.h"
#include "analyzer/present/tables/host_tables.h"
#include "analyzer/present/tables/step_tables.h"
#include "analyzer/present/wording.h"
#include "analyzer/report/layout.h"
#include "analyzer/stats/host/place_wording.h"

namespace gprof::analyzer {
namespace {

constexpr int kSummarySchema = 1;

// What one launch of a kernel's costliest shape did at the chosen line.
struct KernelLine {
  const Trace* trace = nullptr;
  const ShapeStats* shape = nullptr;
  Location location;
  std::optional<SourceCounts> counts;
  const StallLine* stalls = nullptr;

  [[nodiscard]] bool has_shared() const { return counts && counts->is_whole(Access::kShared); }
};

std::vector<KernelLine> lines_in(const Trace& trace, const ShapeStats& shape,
                                 const ChosenLine& chosen) {
  std::map<Index, KernelLine> by_file;
  const auto entry_at = [&](const Location& at) -> KernelLine* {
    if (at.source == kNone || !chosen.is(trace.sources[at.source].path, at.line)) return nullptr;
    return &by_file.try_emplace(at.source, KernelLine{&trace, &shape, at}).first->second;
  };
  if (const SourceSample* sample = main_source_sample(trace, shape)) {
    for (const format::InstructionRecord& instruction : sample->instructions) {
      KernelLine* line = entry_at(location_of(instruction));
      if (line == nullptr) continue;
      if (!line->counts) line->counts = SourceCounts{.memory_only = sample->is_memory_only()};
      line->counts->add(instruction);
    }
  }
  if (shape.stalls) {
    for (const StallLine& stalls : shape.stalls->lines) {
      if (KernelLine* line = entry_at(stalls.location)) line->stalls = &stalls;
    }
  }
  std::vector<KernelLine> lines;
  lines.reserve(by_file.size());
  for (const auto& [file, line] : by_file) lines.push_back(line);
  return lines;
}

const Columns<KernelLine>& kernel_line_columns() {
  using enum Access;
  static const Columns<KernelLine> columns = {
      {"kernel_label", Unit::kText, "", "The kernel that has code at this line.",
       GPROF_CELL(row.trace->kernels[row.trace->shapes[row.shape->shape].kernel].label)},
      {"file", Unit::kText, "", "The source file.",
       GPROF_CELL(row.trace->sources[row.location.source].path)},
      {"line", Unit::kInteger, "", "In that file.", GPROF_CELL(row.location.line)},
      {"source", Unit::kText, "", "The line's text.",
       GPROF_CELL(quote_of(row.trace->sources[row.location.source], row.location.line))},
      {"instructions", Unit::kCount, "", "Executed by warps, in one launch.",
       GPROF_CELL_IF(row.counts, row.counts->known(&SourceCounts::executed))},
      {"global_sectors", Unit::kCount, "", "Of 32 bytes, in one launch.",
       GPROF_CELL_IF(row.counts, row.counts->global_traffic().actual)},
      {"global_ideal_sectors", Unit::kCount, "", "The fewest that would do.",
       GPROF_CELL_IF(row.counts, row.counts->global_traffic().ideal)},
      {"shared_wavefronts", Unit::kCount, "", "Of shared memory, in one launch.",
       GPROF_CELL_IF(row.has_shared(), row.counts->traffic(kShared).actual)},
      {"shared_ideal_wavefronts", Unit::kCount, "", "The fewest that would do.",
       GPROF_CELL_IF(row.has_shared(), row.counts->traffic(kShared).ideal)},
      {"divergent_branches", Unit::kCount, "", "Branches at which a warp split, in one launch.",
       GPROF_CELL_IF(row.counts, row.counts->known(&SourceCounts::divergent_branches))},
      {"stall_share", Unit::kShare, "", "Of the kernel's stall samples.",
       GPROF_CELL_IF(row.shape->stalls,
                     row.shape->stalls->share_of(row.stalls ? row.stalls->samples : 0))},
      {"stall", Unit::kText, "", "What most of its samples were doing.",
       GPROF_CELL_IF(row.stalls,
                     describe_stall(*row.trace, *row.stalls, row.stalls->reasons.front()))},
  };
  return columns;
}

bool is_about(const Trace& trace, const Finding& finding, const ChosenLine& chosen) {
  const auto in_kernel = [&](const Location& at) {
    return at.source != kNone && chosen.is(trace.sources[at.source].path, at.line);
  };
  const auto on_host = [&](const HostPlace& place) { return chosen.is(place.file, place.line); };
  return in_kernel(finding.location) || std::ranges::any_of(finding.inlined_at, in_kernel) ||
         (finding.host && on_host(*finding.host)) || std::ranges::any_of(finding.related, on_host);
}

// The kernels that stay are those with code at the line, and those that it launches.
void keep_line(const Trace& trace, Analysis& analysis, const ChosenLine& chosen) {
  const auto is_other = [&](const HostLine& line) {
    return !chosen.is(line.place.file, line.place.line);
  };
  std::erase_if(analysis.findings,
                [&](const Finding& one) { return !is_about(trace, one, chosen); });
  std::set<Index> kernels;
  for (const Finding& finding : analysis.findings) kernels.insert(finding.kernel);
  for (const ShapeLine& launch : analysis.host.shapes) {
    if (!is_other(analysis.host.lines[launch.line]))
      kernels.insert(trace.shapes[launch.shape].kernel);
  }
  for (const KernelStats& kernel : analysis.kernels) {
    if (!lines_in(trace, kernel.main_shape(), chosen).empty()) kernels.insert(kernel.kernel);
  }
  std::erase_if(analysis.host.lines, is_other);
  std::erase_if(analysis.kernels,
                [&](const KernelStats& one) { return !kernels.contains(one.kernel); });
  std::erase_if(analysis.not_measured, [&](const NotMeasured& one) {
    return !kernels.contains(trace.shapes[one.shape].kernel);
  });
  if (analysis.findings.empty() && analysis.kernels.empty() && analysis.host.lines.empty()) {
    throw std::invalid_argument(
        fmt::format("nothing was measured at {}:{}: it has no finding, no counts of a kernel, and "
                    "no time of the host",
                    chosen.file, chosen.number));
  }
}

void keep_launching_lines(const Trace& trace, Analysis& analysis) {
  std::set<Index> kernels;
  for (const KernelStats& kernel : analysis.kernels) kernels.insert(kernel.kernel);
  std::map<Index, Index> places;  // from the old position of a line to its new one
  std::vector<HostLine> lines;
  std::erase_if(analysis.host.shapes, [&](const ShapeLine& launch) {
    return !kernels.contains(trace.shapes[launch.shape].kernel);
  });
  for (ShapeLine& launch : analysis.host.shapes) {
    const auto [place, is_new] = places.try_emplace(launch.line, static_cast<Index>(lines.size()));
    if (is_new) lines.push_back(analysis.host.lines[launch.line]);
    launch.line = place->second;
  }
  analysis.host.lines = std::move(lines);
}

struct JsonSummaryRow {
  const Trace& trace;
  const Analysis& analysis;
  std::vector<std::string> alerts;
  std::vector<std::string> unmeasured;
  std::optional<std::string> no_findings;
  std::vector<KernelLine> kernel_lines;
  std::size_t more_findings = 0;
  std::size_t more_kernels = 0;
  std::size_t more_host_lines = 0;
  std::size_t more_unmeasured = 0;
};

Table brief_time(const Trace& trace, const Analysis& analysis) {
  return time_record(trace, analysis).only({"run_ns", "busy_share", "kernel_ns", "copy_ns"});
}

Table brief_steps(const Trace& trace, const Analysis& analysis) {
  return steps_record(trace, analysis).only({"count", "median_ns", "busy_share"});
}

Table brief_findings(const Trace& trace, const Analysis& analysis) {
  return finding_table(trace, analysis)
      .only({"rule", "severity", "kernel_label", "file", "line", "source", "source_problem",
             "inlined_at", "host", "rank", "time_at_stake_ns", "pad_bytes", "message", "advice"});
}

Table brief_kernels(const Trace& trace, const Analysis& analysis) {
  return kernel_table(trace, analysis)
      .only({"label", "launches", "total_ns", "waiting_ns", "median_ns", "share",
             "achieved_occupancy", "global_load_efficiency", "global_store_efficiency",
             "shared_bank_conflicts", "dram_bytes_per_second", "flops_per_second", "verdict"});
}

Table brief_host_lines(const Trace& trace, const Analysis& analysis) {
  return host_line_table(trace, analysis)
      .only({"file", "line", "source", "launches", "gpu_ns", "wait_ns", "idle_ns", "steady_gpu_ns",
             "steady_idle_ns"});
}

template <Table (*kTable)(const Trace&, const Analysis&)>
ColumnOf<JsonSummaryRow> brief(std::string_view key, Unit unit, std::string_view meaning) {
  return {key, unit, kTable(Trace(), Analysis()).columns(), meaning,
          GPROF_CELL(kTable(row.trace, row.analysis))};
}

const Columns<JsonSummaryRow>& summary_columns() {
  constexpr std::string_view kMore = "How many were left out.";
  static const Columns<JsonSummaryRow> columns = {
      {"schema", Unit::kInteger, "", "Within one schema, keys are only added.",
       [](const JsonSummaryRow&) { return Value(kSummarySchema); }},
      {"complete", Unit::kFlag, "", "False if the trace was cut short or lost records.",
       GPROF_CELL(row.trace.complete())},
      {"alerts", Unit::kTexts, "", "What to know before trusting any number.",
       GPROF_CELL(row.alerts)},
      brief<brief_time>("time", Unit::kRecord, "Of the whole run."),
      brief<brief_steps>("steps", Unit::kRecord, "The steady steps of the main loop."),
      brief<brief_findings>("findings", Unit::kTable,
                            "Warnings, then notes, each by the time at stake."),
      {"more_findings", Unit::kCount, "", kMore, GPROF_CELL(row.more_findings)},
      {"no_findings", Unit::kText, "", "If there is none, how much that says.",
       GPROF_CELL(row.no_findings)},
      brief<brief_kernels>("kernels", Unit::kTable, "Most time first."),
      {"more_kernels", Unit::kCount, "", kMore, GPROF_CELL(row.more_kernels)},
      {"kernel_lines", Unit::kTable, list_of(kernel_line_columns()),
       "With --line, the counts there of those kernels' costliest shapes.",
       GPROF_CELL(table_of(kernel_line_columns(), row.kernel_lines))},
      brief<brief_host_lines>("host_lines", Unit::kTable, "The user's lines, the costliest first."),
      {"more_host_lines", Unit::kCount, "", kMore, GPROF_CELL(row.more_host_lines)},
      {"unmeasured", Unit::kTexts, "", "What is unknown, and why.", GPROF_CELL(row.unmeasured)},
      {"more_unmeasured", Unit::kCount, "", kMore, GPROF_CELL(row.more_unmeasured)},
  };
  return columns;
}

// Returns how many it dropped.
template <class Item>
std::size_t keep_first(std::vector<Item>& items, std::size_t most) {
  const std::size_t dropped = items.size() - std::min(items.size(), most);
  items.resize(items.size() - dropped);
  return dropped;
}

}  // namespace

ChosenLine ChosenLine::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  ChosenLine line{std::string(text.substr(0, colon))};
  while (line.file.starts_with("./")) line.file.erase(0, 2);
  const char* const end = text.data() + text.size();
  if (colon == std::string_view::npos || line.file.empty() ||
      std::from_chars(text.data() + colon + 1, end, line.number).ptr != end || line.number == 0)
    throw std::invalid_argument(fmt::format("--line takes FILE:LINE, and got '{}'", text));
  return line;
}

bool ChosenLine::is(std::string_view path, std::uint32_t line) const {
  return line == number && (path == file || path.ends_with("/" + file));
}

void write_json_summary(const Trace& trace, Analysis analysis, const SummaryFocus& focus,
                        std::ostream& out) {
  constexpr std::size_t kKernelsNamed = 2;
  JsonSummaryRow row{trace, analysis, alerts(trace, analysis)};
  if (analysis.findings.empty()) row.no_findings = no_findings_remark(analysis);
  if (focus.has_chosen_kernels) keep_launching_lines(trace, analysis);
  if (focus.line) keep_line(trace, analysis, *focus.line);
  for (const NotMeasuredGroup& group :
       group_by_reason(trace, analysis.kernels, analysis.not_measured))
    row.unmeasured.push_back(describe(trace, analysis, group, kKernelsNamed));

  // As in the text report, start-up and warm-up don't put a line first.
  const bool steady = analysis.steps.is_most_of_run;
  std::ranges::stable_sort(analysis.host.lines, std::greater(), [&](const HostLine& line) {
    const LineCosts& costs = steady ? line.steady : line.all;
    return static_cast<double>(costs.gpu) + static_cast<double>(costs.idle);
  });
  row.more_findings = keep_first(analysis.findings, focus.most);
  row.more_kernels = keep_first(analysis.kernels, focus.most);
  row.more_host_lines = keep_first(analysis.host.lines, focus.most);
  row.more_unmeasured = keep_first(row.unmeasured, focus.most);
  for (const KernelStats& kernel : analysis.kernels) {
    if (!focus.line) break;
    for (const KernelLine& line : lines_in(trace, kernel.main_shape(), *focus.line))
      row.kernel_lines.push_back(line);
  }
  write_json(record_of(summary_columns(), row), out);
}

ColumnList json_summary_columns() {
  return list_of(summary_columns());
}

}  // namespace gprof::analyzer
