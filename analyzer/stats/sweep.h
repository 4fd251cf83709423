// Tools for one pass over the GPU's work in start order, in constant time a step.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "analyzer/model/cursors.h"
#include "analyzer/model/trace.h"

namespace gprof::analyzer {

inline bool is_timed(const GpuOp& op) {
  return op.span.valid() && !op.instrumented;
}

// Takes spans in start order, and returns the part of each that no earlier one covered.
class Frontier {
 public:
  Span advance(Span span) {
    const Time start = std::max(span.start, reached_);
    reached_ = std::max(reached_, span.end);
    return {start, reached_};
  }
  [[nodiscard]] Time reached() const { return reached_; }

 private:
  Time reached_ = 0;
};

// Calls `visit(gap, next)` for each stretch in which no GPU ran timed work. `next` is the op that
// ends it, in Trace::ops, or kNone for the one that lasts to the end of the trace.
template <class Visit>
void for_each_gap(const Trace& trace, Visit visit) {
  Time reached = 0;
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!is_timed(op)) continue;
    if (op.span.start > reached) visit(Span{reached, op.span.start}, row);
    reached = std::max(reached, op.span.end);
  }
  if (trace.duration > reached) visit(Span{reached, trace.duration}, kNone);
}

// Likewise for each GPU by itself, with `visit(gpu, gap, next)`. One that was not used has none.
template <class Visit>
void for_each_gpu_gap(const Trace& trace, Visit visit) {
  std::vector<Time> reached(trace.gpus.size());
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!is_timed(op)) continue;
    const Index gpu = trace.context_of(op).gpu;
    if (op.span.start > reached[gpu]) visit(gpu, Span{reached[gpu], op.span.start}, row);
    reached[gpu] = std::max(reached[gpu], op.span.end);
  }
  for (const Context& context : trace.contexts) {
    const Time end = std::exchange(reached[context.gpu], trace.duration);
    if (trace.duration > end) visit(context.gpu, Span{end, trace.duration}, kNone);
  }
}

}  // namespace gprof::analyzer
