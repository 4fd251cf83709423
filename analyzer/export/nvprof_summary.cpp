// nvprof --csv: the totals of GPU work and of API calls, by name.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analyzer/export/nvprof.h"
#include "analyzer/export/rows.h"
#include "analyzer/text/csv_cells.h"

namespace gprof::analyzer {
namespace {

struct SummaryRow {
  std::uint64_t count = 0;
  Time total = 0;
  Time min = INT64_MAX;
  Time max = 0;

  void add(const SummaryRow& other) {
    add_capped(count, other.count);
    add_capped(total, other.total);
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
  void add(Time duration) { add({1, duration, duration, duration}); }
  [[nodiscard]] Time mean() const { return static_cast<Time>(total / count); }
};

using SummaryGroup = std::map<std::string, SummaryRow>;  // by the name's cell

SummaryGroup total_gpu_work(const ExportInput& input, const std::ostream& out, Caveats& caveats) {
  const Trace& trace = input.trace;
  SummaryGroup group;
  std::vector<SummaryRow> kernels(trace.kernels.size());
  caveats = for_each_timed_op(input, out, "time", [&](const GpuOp& op, Time duration) {
    SummaryRow& row = op.kind == OpKind::kKernel ? kernels[trace.shapes[trace.shape_of(op)].kernel]
                                                 : group[nvprof_transfer_name(trace, op)];
    const ImportedRow* imported = trace.imported_row(op);
    if (imported == nullptr || imported->min == kNoTime) return row.add(duration);
    row.add({imported->count, duration, imported->min, imported->max});
  });
  for (Index kernel = 0; kernel < kernels.size(); ++kernel) {
    if (kernels[kernel].count > 0) group[csv_cell(trace.kernels[kernel].name)].add(kernels[kernel]);
  }
  return group;
}

SummaryGroup total_api_calls(const ExportInput& input) {
  const Trace& trace = input.trace;
  std::map<Index, SummaryRow> by_text;
  for_each_exported_call(
      input, [&](const ApiCall& call) { by_text[call.name].add(trace.own_time(call)); });
  SummaryGroup group;
  for (const auto& [text, row] : by_text) {
    group[csv_cell(text == 0 ? "unknown" : trace.texts[text])].add(row);
  }
  if (!trace.imported) return group;
  for (const CallTotal& call : trace.imported->call_totals) {
    group[csv_cell(call.name)].add({call.count, call.total, call.min, call.max});
  }
  return group;
}

Caveats write_nvprof_summary(const ExportInput& input, std::ostream& out) {
  Caveats caveats;
  const std::pair<const char*, SummaryGroup> groups[] = {
      {"GPU activities", total_gpu_work(input, out, caveats)},
      {"API calls", total_api_calls(input)}};
  const auto unit_of = [&](auto column) {
    Time largest = 0;
    for (const auto& group : groups) {
      for (const auto& [name, row] : group.second) {
        largest = std::max(largest, std::invoke(column, row));
      }
    }
    return NvprofTimeUnit(input.options, largest);
  };
  const NvprofTimeUnit total = unit_of(&SummaryRow::total);
  const NvprofTimeUnit mean = unit_of(&SummaryRow::mean);
  const NvprofTimeUnit min = unit_of(&SummaryRow::min);
  const NvprofTimeUnit max = unit_of(&SummaryRow::max);

  write_nvprof_opening(input, out);
  out << R"x("Type","Time(%)","Time","Calls","Avg","Min","Max","Name")x" << '\n'
      << fmt::format(",%,{},,{},{},{},\n", total.name(), mean.name(), min.name(), max.name());
  for (const auto& [type, group] : groups) {
    std::multimap<Time, const SummaryGroup::value_type*, std::greater<>> by_time;
    double sum = 0;
    for (const auto& entry : group) {
      by_time.emplace(entry.second.total, &entry);
      sum += static_cast<double>(entry.second.total);
    }
    for (const auto& [time, entry] : by_time) {
      const SummaryRow& row = entry->second;
      out << fmt::format("\"{}\",{:.6f},{},{},{},{},{},{}\n", type,
                         100 * static_cast<double>(time) / std::max(sum, 1.0), total.cell(time),
                         row.count, mean.cell(row.mean()), min.cell(row.min), max.cell(row.max),
                         entry->first);
    }
  }
  return caveats;
}

}  // namespace

extern const ExportFormat kNvprofSummaryFormat = {
    .name = "nvprof-summary",
    .extension = ".csv",
    .write = write_nvprof_summary,
    .scope = ExportScope::kSomeProcesses,
    .own_options = "--time-unit",
    .description = "nvprof's CSV: totals of GPU work and API calls"};

}  // namespace gprof::analyzer
