// The tables of an analysed run. Their keys are those of docs/report.md, and are only ever added
// to. Only launch_table() reads the trace's events.
#pragma once

#include <functional>

#include "analyzer/analysis.h"
#include "analyzer/present/table.h"

namespace gprof::analyzer {

// What most columns are worked out from.
template <class Item>
struct RowOf {
  const Trace& trace;
  const Analysis& analysis;
  const Item& item;
};

// One row, which holds all the tables below but the last.
Table report_record(const Trace& trace, const Analysis& analysis);

Table notice_table(const Trace& trace, const Analysis& analysis);
Table launcher_table(const Trace& trace, const Analysis& analysis);
Table process_table(const Trace& trace, const Analysis& analysis);
Table gpu_table(const Trace& trace, const Analysis& analysis);
Table time_record(const Trace& trace, const Analysis& analysis);
Table idle_cause_table(const Trace& trace, const Analysis& analysis);
Table idle_gap_table(const Trace& trace, const Analysis& analysis);

Table collective_table(const Trace& trace, const Analysis& analysis);
Table rank_table(const Trace& trace, const Analysis& analysis);  // those with collectives
Table clock_table(const Trace& trace, const Analysis& analysis);

Table kernel_table(const Trace& trace, const Analysis& analysis);
// The same, with each kernel's times and share from a part of the run.
using KernelTimes = std::pair<const Timing*, std::optional<double>>;
Table kernel_table_within(const Trace& trace, const Analysis& analysis,
                          const std::function<KernelTimes(Index kernel)>& times);
// Of these, in place of the analysis's own.
Table kernel_table_of(const Trace& trace, const Analysis& analysis,
                      const std::vector<KernelStats>& kernels);
Table shape_table(const Trace& trace, std::span<const ShapeStats> shapes);

Table finding_table(const Trace& trace, const Analysis& analysis);
Table not_measured_table(const Trace& trace, const Analysis& analysis);
Table stall_record(const Trace& trace, const ShapeStats& shape);  // it must have stalls
ColumnList stall_columns();

Table copy_table(const Trace& trace, const Analysis& analysis);
Table memset_record(const Trace& trace, const Analysis& analysis);
Table unified_memory_table(const Trace& trace, const Analysis& analysis);
Table api_call_table(const Trace& trace, const Analysis& analysis);
Table wait_table(const Trace& trace, const Analysis& analysis);
Table overhead_table(const Trace& trace, const Analysis& analysis);
Table range_table(const Trace& trace, const Analysis& analysis);
Table outside_ranges_record(const Trace& trace, const Analysis& analysis);  // no row without ranges

// A row for each of Trace::ops: launches, copies and memsets.
Table launch_table(const Trace& trace, const Analysis& analysis);

// The theoretical occupancy of each of Trace::configs.
std::vector<std::optional<double>> occupancy_by_config(const Trace& trace);

}  // namespace gprof::analyzer
