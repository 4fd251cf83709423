// Puts a trace's events in the order that Trace promises.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "analyzer/model/large_tables.h"
#include "analyzer/model/ranges.h"
#include "analyzer/model/trace.h"

namespace gprof::analyzer {

inline void sort_by_start(std::vector<GpuOp>& ops) {
  const auto key = [](const GpuOp& op) { return std::pair(op.span.start, op.call); };
  // One process's are in order already, and checking that costs far less.
  const auto is_misplaced = [&](const GpuOp& one, const GpuOp& next) {
    return next.span.start <= one.span.start && key(next) < key(one);
  };
  if (std::ranges::adjacent_find(ops, is_misplaced) != ops.end()) sort_nearly_sorted(ops, key);
}

// The calls are in order already.
inline void sort_events(Trace& trace) {
  sort_by_start(trace.ops);
  sort_nearly_sorted(trace.syncs, [](const Sync& sync) { return sync.call; });
  index_ranges(trace.ranges);
  if (!trace.stacks.empty()) trace.stacks.resize(trace.calls.size(), kNone);
}

}  // namespace gprof::analyzer
