// Tools for one pass over the GPU's work in start order, in constant time a step.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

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

// Counts the items at or before a time. O(log d), at d places from the last answer.
class Seeker {
 public:
  template <class Item, class Key>
  std::size_t count_until(const std::vector<Item>& sorted, Time time, Key key) {
    last_ = std::min(last_, sorted.size());
    if ((last_ > 0 && key(sorted[last_ - 1]) > time) ||
        (last_ < sorted.size() && key(sorted[last_]) <= time)) {
      move_to(sorted, time, key);
    }
    return last_;
  }

 private:
  // Streams overtake each other, so the answer is often a few places away, on either side.
  template <class Item, class Key>
  void move_to(const std::vector<Item>& sorted, Time time, Key key) {
    std::size_t low = last_;
    std::size_t high = last_;
    for (std::size_t step = 1; low > 0 && key(sorted[low - 1]) > time; step *= 2) {
      low -= std::min(low, step);
    }
    for (std::size_t step = 1; high < sorted.size() && key(sorted[high]) <= time; step *= 2) {
      high = std::min(sorted.size(), high + step);
    }
    last_ = std::ranges::upper_bound(sorted.begin() + low, sorted.begin() + high, time, {}, key) -
            sorted.begin();
  }

  std::size_t last_ = 0;
};

// SpanSet::overlap for spans that come nearly in order.
class SpanCursor {
 public:
  explicit SpanCursor(const SpanSet& set) : set_(&set) {}

  Time overlap(Span span) {
    if (span.start < last_.start || span.end > last_.end) return look_up(span.start, span.end);
    return is_in_set_ ? span.duration() : 0;
  }
  bool covers(Span span) { return overlap(span) == span.duration(); }

 private:
  // Apart, and with two numbers, so that overlap() is inlined and its span stays in registers.
  [[gnu::noinline]] Time look_up(Time start, Time end) {
    const std::vector<Span>& spans = set_->spans();
    const std::size_t next =
        seeker_.count_until(spans, start, [](const Span& one) { return one.end; });
    is_in_set_ = next < spans.size() && spans[next].start < end;
    if (!is_in_set_) {
      last_ = {next > 0 ? spans[next - 1].end : 0,
               next < spans.size() ? spans[next].start : INT64_MAX};
      return 0;
    }
    last_ = spans[next];
    return last_.end >= end ? end - std::max(start, last_.start) : set_->overlap({start, end});
  }

  const SpanSet* set_;
  Span last_;  // of the set, or between two of it; most spans lie inside the one that the last did
  bool is_in_set_ = false;
  Seeker seeker_;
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
