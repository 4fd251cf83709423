// What is wrong and where: findings, stalls, and what could not be measured.
#include "analyzer/present/tables/host_tables.h"
#include "analyzer/present/tables/shared_columns.h"
#include "analyzer/rules/kernel_language.h"

namespace gprof::analyzer {
namespace {

std::string advice_on_lines(const Trace& trace, const Finding& finding) {
  if (!can_get_lines(trace, finding)) return {};
  std::string way(way_to_get_lines(trace, finding));
  way.front() += 'A' - 'a';
  return " " + way + " to see the source line.";
}

struct FindingRow {
  const Trace& trace;
  const Finding& finding;

  [[nodiscard]] const Kernel* kernel() const {
    return finding.kernel == kNone ? nullptr : &trace.kernels[finding.kernel];
  }
  [[nodiscard]] Shape launched() const {
    return finding.shape == kNone ? Shape{} : trace.shapes[finding.shape];
  }
  [[nodiscard]] int rank() const {
    return finding.process == kNone ? format::kNoRank : trace.processes[finding.process].info.rank;
  }
};

struct NotMeasuredRow {
  const Trace& trace;
  const NotMeasured& entry;

  [[nodiscard]] const Shape& launched() const { return trace.shapes[entry.shape]; }
  [[nodiscard]] const Kernel* kernel() const { return &trace.kernels[launched().kernel]; }
};

// The samples of a shape, or of one of its lines.
struct StallRow {
  const Trace& trace;
  const StallProfile& profile;
  const StallCounts& counts;
  Finding finding;  // only its kernel and location
};

struct StallReasonRow {
  const Trace& trace;
  const StallCounts& counts;
  const StallShare& reason;
};

bool has_line(const Finding& finding) {
  return finding.location.source != kNone;
}

bool has_code(const Finding& finding) {
  return has_line(finding) || finding.scope == Scope::kLine;
}

struct CallRow {
  const Trace& trace;
  const Location& call;
};

Value unless_empty(std::string text) {
  return text.empty() ? Value() : Value(std::move(text));
}

template <class Row>
Columns<Row> place_columns() {
  return {
      {"file", Unit::kText, "file", "The source file.",
       GPROF_CELL_IF(has_line(row.finding), row.trace.sources[row.finding.location.source].path)},
      {"line", Unit::kInteger, "line", "In that file.",
       GPROF_CELL_IF(has_line(row.finding), row.finding.location.line)},
      {"function", Unit::kText, "function", "That of the worst instruction, mangled.",
       GPROF_CELL_IF(has_code(row.finding), row.trace.texts[row.finding.location.function])},
      {"offset", Unit::kInteger, "offset", "Of that instruction, in bytes.",
       GPROF_CELL_IF(has_code(row.finding), row.finding.location.offset)},
      {"source", Unit::kText, "source", "The line's text.",
       GPROF_CELL_IF(has_line(row.finding), quote_of(row.trace, row.finding))},
      {"source_problem", Unit::kText, "", "Why there is no text, or it may not be what was built.",
       GPROF_CELL(unless_empty(source_problem_of(row.trace, row.finding)))},
  };
}

Columns<StallRow> sample_columns() {
  static const Columns<StallReasonRow> reasons = {
      {"reason", Unit::kText, "reason", "NVIDIA's name for it.",
       GPROF_CELL(row.trace.texts[row.reason.reason])},
      {"samples", Unit::kCount, "samples", "With that reason.", GPROF_CELL(row.reason.samples)},
      {"share", Unit::kShare, "share", "Of all reasons' samples.",
       GPROF_CELL(row.counts.share_of(row.reason.samples))},
      {"meaning", Unit::kText, "meaning", "What the warps were doing.",
       GPROF_CELL(explain_stall(row.trace.texts[row.reason.reason]).meaning)},
  };
  return {
      {"samples", Unit::kCount, "samples", "Of warps.", GPROF_CELL(row.counts.samples)},
      {"reasons", Unit::kTable, list_of(reasons), "Most samples first.",
       GPROF_CELL(table_of(reasons, row.counts.reasons, row.trace, row.counts))},
  };
}

const Columns<StallRow>& stall_line_columns() {
  static const Columns<StallRow> columns =
      place_columns<StallRow>() +
      Columns<StallRow>{{"share", Unit::kShare, "share", "Of the shape's samples.",
                         GPROF_CELL(row.profile.share_of(row.counts.samples))}} +
      sample_columns();
  return columns;
}

Table stall_line_table(const StallRow& all) {
  return {stall_line_columns(), all.profile.lines.size(), [all](std::size_t row) {
            const StallLine& line = all.profile.lines[row];
            return StallRow{all.trace,
                            all.profile,
                            line,
                            {.location = line.location, .kernel = all.finding.kernel}};
          }};
}

const Columns<StallRow>& stall_profile_columns() {
  static const Columns<StallRow> columns =
      sample_columns() +
      Columns<StallRow>{
          {"dropped_samples", Unit::kCount, "dropped", "Samples that the GPU could not store.",
           GPROF_CELL(row.profile.dropped_samples)},
          {"lines", Unit::kTable, list_of(stall_line_columns()), "Most samples first.",
           GPROF_CELL(stall_line_table(row))},
      };
  return columns;
}

Columns<FindingRow> finding_columns() {
  const Columns<FindingRow> kind = {
      {"rule", Unit::kWord, "rule", "The rule's name.", GPROF_CELL(row.finding.rule)},
      {"severity", Unit::kWord, "severity", "warning or note.",
       GPROF_CELL(name_of(row.finding.severity))},
      {"scope", Unit::kWord, "scope", "What it blames: line, launch, kernel or run.",
       GPROF_CELL(name_of(row.finding.scope))},
  };
  const Columns<FindingRow> evidence = {
      {"access", Unit::kWord, "access", "load, store, atomic or shared.",
       GPROF_CELL_IF(row.finding.access, name_of(*row.finding.access))},
      {"gather", Unit::kFlag, "gather", "It is about only loads whose index comes from data.",
       GPROF_CELL(row.finding.gather)},
      {"pattern", Unit::kWord, "pattern", "How the lanes' addresses lie.",
       GPROF_CELL_IF(row.finding.pattern, name_of(row.finding.pattern->kind))},
      {"stride_bytes", Unit::kInteger, "stride", "From one lane to the next.",
       GPROF_CELL_IF(row.finding.pattern, row.finding.pattern->stride_bytes)},
      {"pad_bytes", Unit::kInteger, "pad", "How much longer each row must be to end a conflict.",
       GPROF_CELL(row.finding.pad_bytes)},
      {"ratio", Unit::kRatio, "ratio", "Actual over ideal.", GPROF_CELL(row.finding.ratio)},
      {"excess_share", Unit::kShare, "excess", "The waste, as a share of the kernel's work.",
       GPROF_CELL_IF(row.finding.gain_share ||
                         (row.finding.scope == Scope::kKernel && row.finding.excess_share > 0),
                     row.finding.excess_share)},
      {"gain_share", Unit::kShare, "gain", "The most of one launch that a fix can save.",
       GPROF_CELL(row.finding.gain_share)},
      {"time_at_stake_ns", Unit::kDuration, "at stake", "The most that a fix can save in all.",
       GPROF_CELL(row.finding.time_at_stake)},
      {"likely_gain_ns", Unit::kDuration, "likely gain",
       "The part of that which a fix is estimated to save.", GPROF_CELL(row.finding.likely_gain)},
      {"title", Unit::kText, "finding", "The evidence in brief.", GPROF_CELL(row.finding.title)},
      {"message", Unit::kText, "evidence", "The same in full.", GPROF_CELL(row.finding.message)},
      {"advice", Unit::kText, "advice", "What to try.",
       GPROF_CELL(row.finding.advice + advice_on_lines(row.trace, row.finding))},
      {"fix", Unit::kText, "advice", "The rule's own part of that.", GPROF_CELL(row.finding.advice),
       Reach::kOnRequest},
      {"quote", Unit::kText, "source", "The line's text, and any doubt about it.",
       GPROF_CELL(lone_quote_of(row.trace, row.finding)), Reach::kOnRequest},
  };
  const Columns<FindingRow> blame = {
      {"rank", Unit::kInteger, "rank", "The one that it blames.",
       GPROF_CELL_IF(row.rank() >= 0, row.rank())},
      {"host", Unit::kRecord, host_place_columns(), "The user's own line on the host behind it.",
       GPROF_CELL(host_place_record(row.trace, row.finding.host))},
      {"operator", Unit::kText, "operator", "The framework's operator that this line calls.",
       GPROF_CELL(unless_empty(row.finding.operation))},
      {"related_lines", Unit::kTable, host_place_columns(), "Other lines with a part in it.",
       GPROF_CELL(host_place_table(row.trace, row.finding.related))},
  };
  static const Columns<CallRow> call = {
      {"file", Unit::kText, "file", "The source file.",
       GPROF_CELL(row.trace.sources[row.call.source].path)},
      {"line", Unit::kInteger, "line", "In that file.", GPROF_CELL(row.call.line)},
      {"source", Unit::kText, "source", "The line's text.",
       GPROF_CELL(quote_of(row.trace, Finding{.location = row.call}))},
  };
  const Columns<FindingRow> calls = {
      {"inlined_at", Unit::kTable, list_of(call),
       "The calls that its line came through, innermost first.",
       GPROF_CELL(table_of(call, row.finding.inlined_at, row.trace))},
  };
  return kind + kernel_name_columns<FindingRow>() + place_columns<FindingRow>() + calls + evidence +
         dims_columns<FindingRow>() + blame;
}

}  // namespace

Table finding_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<FindingRow> columns = finding_columns();
  return table_of(columns, analysis.findings, trace);
}

Table not_measured_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<NotMeasuredRow> why = {
      {"what", Unit::kWord, "what", "What is missing.", GPROF_CELL(name_of(row.entry.what))},
      {"code", Unit::kText, "code", "A stable name for the reason.", GPROF_CELL(row.entry.code)},
      {"reason", Unit::kText, "reason", "The same in words.", GPROF_CELL(row.entry.reason)},
  };
  static const Columns<NotMeasuredRow> columns =
      kernel_name_columns<NotMeasuredRow>() + why + dims_columns<NotMeasuredRow>();
  return table_of(columns, analysis.not_measured, trace);
}

Table stall_record(const Trace& trace, const ShapeStats& shape) {
  return record_of(
      stall_profile_columns(),
      {trace, *shape.stalls, *shape.stalls, {.kernel = trace.shapes[shape.shape].kernel}});
}

ColumnList stall_columns() {
  return list_of(stall_profile_columns());
}

}  // namespace gprof::analyzer
