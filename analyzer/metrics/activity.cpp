#include "analyzer/metrics/activity.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "analyzer/text/kind_names.h"

namespace gprof::analyzer {
namespace {

std::optional<Time> if_valid(Span span, Time time) {
  return span.valid() ? std::optional(time) : std::nullopt;
}

void add_amount(Total& total, Span span, std::uint64_t amount) {
  total.add(if_valid(span, span.duration()));
  add_capped(total.amount, amount);
  if (span.valid()) add_capped(total.timed_amount, amount);
}

std::vector<Total> most_time_first(std::map<std::string_view, Total>& by_name) {
  std::vector<Total> totals;
  totals.reserve(by_name.size());
  for (auto& [name, total] : by_name) {
    total.name = name;
    totals.push_back(std::move(total));
  }
  std::ranges::stable_sort(totals, std::greater(), &Total::total);
  return totals;
}

void total_transfers(const Trace& trace, Activity& activity) {
  std::map<std::string_view, Total> copies;
  activity.memsets.name = "memset";
  for (const GpuOp& op : trace.ops) {
    if (op.kind == OpKind::kKernel) continue;
    const Transfer& transfer = trace.transfers[op.detail];
    add_amount(op.kind == OpKind::kCopy ? copies[name_of(transfer.kind)] : activity.memsets,
               op.span, transfer.bytes);
  }
  activity.copies = most_time_first(copies);
}

std::vector<Total> total_calls(const Trace& trace) {
  std::map<std::string_view, Total> by_name;
  std::vector<Total*> by_text(trace.texts.size());
  for (const ApiCall& call : trace.calls) {
    Total*& total = by_text[call.name];
    if (total == nullptr) {
      total = &by_name[call.name == 0 ? std::string_view("unknown") : trace.texts[call.name]];
    }
    total->add(if_valid(call.span, trace.own_time(call)));
    if (call.result != 0) ++total->failed;
  }
  return most_time_first(by_name);
}

std::vector<Total> total_syncs(const Trace& trace) {
  std::map<std::string_view, Total> by_kind;
  for (const Sync& sync : trace.syncs) {
    const Time waited = sync.call == kNone
                            ? sync.span.duration()
                            : trace.own_time(sync.span, trace.calls[sync.call].thread);
    by_kind[name_of(sync.kind)].add(if_valid(sync.span, waited));
  }
  return most_time_first(by_kind);
}

std::vector<Total> total_unified_memory(const Trace& trace) {
  std::map<std::string_view, Total> by_kind;
  for (const UnifiedMemoryEvent& event : trace.unified_memory) {
    Total& total = by_kind[name_of(event.kind)];
    total.amount_is_bytes = is_migration(event.kind);
    add_amount(total, event.span, event.amount);
  }
  return most_time_first(by_kind);
}

std::vector<Total> total_overheads(const Trace& trace) {
  std::map<std::string_view, Total> by_kind;
  for (const Overhead& overhead : trace.overheads) {
    const Time time = overhead.is_pause() ? overhead.span.duration()
                                          : trace.own_time(overhead.span, overhead.thread);
    by_kind[name_of(overhead.kind)].add(if_valid(overhead.span, time));
  }
  return most_time_first(by_kind);
}

// What each thread launched, by the time of the call, with a running total.
class LaunchedWork {
 public:
  LaunchedWork(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians)
      : by_thread_(trace.threads.size()) {
    for (const GpuOp& op : trace.ops) {
      if (op.call == kNone || !trace.calls[op.call].span.valid()) continue;
      const ApiCall& call = trace.calls[op.call];
      by_thread_[call.thread].push_back(
          {call.span.start, gpu_time(trace, op, shape_medians).value_or(0)});
    }
    for (std::vector<Launch>& launches : by_thread_) {
      std::ranges::sort(launches, {}, &Launch::called);
      for (std::size_t launch = 1; launch < launches.size(); ++launch) {
        add_capped(launches[launch].running_time, launches[launch - 1].running_time);
      }
    }
  }

  void add_to(RangeTotal& total, Index thread, Span span) const {
    const std::vector<Launch>& launches = by_thread_[thread];
    const auto first = std::ranges::lower_bound(launches, span.start, {}, &Launch::called);
    const auto last = std::ranges::lower_bound(launches, span.end, {}, &Launch::called);
    if (first >= last) return;
    total.gpu_ops += last - first;
    const Time before = first == launches.begin() ? 0 : std::prev(first)->running_time;
    add_capped(total.gpu_time, std::prev(last)->running_time - before);
  }

 private:
  struct Launch {
    Time called = 0;
    Time running_time = 0;
  };
  std::vector<std::vector<Launch>> by_thread_;
};

void total_ranges(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians,
                  Activity& activity) {
  if (trace.ranges.empty()) return;
  struct Group {
    RangeTotal total;
    Index thread = kNone;
    Time reached = 0;  // on that thread
  };
  std::map<std::tuple<Index, Index, bool>, Group> groups;
  const LaunchedWork work(trace, shape_medians);
  for (const Range& range : trace.ranges) {
    if (range.unclosed) ++activity.unclosed_ranges;
    Group& group = groups[{range.domain, range.text, range.is_mark}];
    if (!range.span.valid()) {
      group.total.add(std::nullopt);
      continue;
    }
    // A range inside another of the same name must not count twice.
    if (std::exchange(group.thread, range.thread) != range.thread) group.reached = 0;
    const Time start = std::max(range.span.start, group.reached);
    group.reached = std::max(group.reached, range.span.end);
    group.total.add(trace.own_time({start, group.reached}, range.thread));
    work.add_to(group.total, range.thread, {start, group.reached});
  }
  for (auto& [key, group] : groups) {
    std::tie(group.total.domain, group.total.text, group.total.is_mark) = key;
    activity.ranges.push_back(group.total);
  }
  std::ranges::stable_sort(activity.ranges, std::greater(), &RangeTotal::total);
}

}  // namespace

std::optional<Time> Activity::copy_time() const {
  if (copies.empty()) return 0;
  std::optional<Time> time;
  for (const Total& kind : copies) Tally::add_time(time, kind.total);
  return time;
}

std::optional<Time> gpu_time(const Trace& trace, const GpuOp& op,
                             const std::vector<std::optional<Time>>& shape_medians) {
  if (op.instrumented) return shape_medians[trace.shape_of(op)];
  return if_valid(op.span, op.span.duration());
}

Activity activity_totals(const Trace& trace,
                         const std::vector<std::optional<Time>>& shape_medians) {
  Activity activity{.api_calls = total_calls(trace),
                    .syncs = total_syncs(trace),
                    .unified_memory = total_unified_memory(trace),
                    .overheads = total_overheads(trace)};
  total_transfers(trace, activity);
  total_ranges(trace, shape_medians, activity);
  return activity;
}

}  // namespace gprof::analyzer
