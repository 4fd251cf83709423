// What the formats share in going through a trace row by row.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/export/formats.h"
#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer {

// Throws ExportError for an imported summary, in which no single launch is known.
void require_single_launches(const ExportInput& input);

// Adds "3 rows REMARK", unless there are none.
void add_row_caveat(Caveats& caveats, std::uint64_t rows, std::string_view remark);

bool belongs_in(const ExportInput& input, const GpuOp& op);

// Calls `visit` with each op of the output, by start or in the order of the imported file.
template <class Visit>
void for_each_exported_op(const ExportInput& input, Visit visit) {
  const Trace& trace = input.trace;
  for (std::size_t row = 0; row < trace.ops.size(); ++row) {
    const std::vector<Index>& order = trace.stated.ops_in_file_order;
    const GpuOp& op = trace.ops[order.empty() ? row : order[row]];
    if (belongs_in(input, op)) visit(op);
  }
}

// Likewise for the API calls with valid times.
template <class Visit>
void for_each_exported_call(const ExportInput& input, Visit visit) {
  const Trace& trace = input.trace;
  for (std::size_t row = 0; row < trace.calls.size(); ++row) {
    const std::vector<Index>& order = trace.stated.calls_in_file_order;
    const ApiCall& call = trace.calls[order.empty() ? row : order[row]];
    if (call.span.valid() && input.processes[trace.threads[call.thread].process]) visit(call);
  }
}

// Calls `visit(op, duration)` for the work whose GPU time is known, while `out` takes output.
// `column` is the format's name for that time.
template <class Visit>
Caveats for_each_timed_op(const ExportInput& input, const std::ostream& out,
                          std::string_view column, Visit visit) {
  std::uint64_t left_out = 0;
  std::uint64_t estimated = 0;
  std::uint64_t in_whole_graphs = 0;
  for_each_exported_op(input, [&](const GpuOp& op) {
    const std::optional<Time> duration = gpu_time(input.trace, op, input.analysis.shape_medians);
    if (!duration || !op.span.valid()) {
      ++left_out;
    } else if (out) {
      estimated += op.instrumented ? 1 : 0;
      in_whole_graphs += op.estimated ? 1 : 0;
      visit(op, *duration);
    }
  });
  Caveats caveats;
  add_row_caveat(caveats, left_out, "left out: the GPU time is unknown");
  add_row_caveat(caveats, estimated,
                 "with an estimated " + std::string(column) +
                     ": a launch measured in place gets its shape's median");
  add_row_caveat(caveats, in_whole_graphs,
                 "with an estimated " + std::string(column) +
                     ": a node gets its part of a graph that was timed whole");
  return caveats;
}

// For each of Trace::shapes; null for one that was never launched.
std::vector<const ShapeStats*> stats_by_shape(const Trace& trace, const Analysis& analysis);

// csv_cell() of each kernel's demangled name.
std::vector<std::string> kernel_name_cells(const Trace& trace);

// Nanoseconds as microseconds, or any other thousandths, with all three decimals.
std::string thousandths(std::int64_t value);

}  // namespace gprof::analyzer
