#include "analyzer/stats/activity.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "analyzer/stats/range_totals.h"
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
    Total& total = op.kind == OpKind::kCopy ? copies[name_of(transfer.kind)] : activity.memsets;
    add_amount(total, op.has_duration() ? op.span : Span{}, transfer.bytes);
    total.count += trace.count_of(op) - 1;
    if (op.estimated) ++total.estimated;
    total.amount_known = total.amount_known && trace.bytes_of(op);
  }
  activity.copies = most_time_first(copies);
}

std::vector<Total> total_calls(const Trace& trace) {
  std::map<std::string_view, Total> by_name;
  std::vector<Total*> by_text(trace.texts.size());
  for (const ApiCall& call : trace.calls) {
    Total*& total = by_text[call.name];
    if (total == nullptr) {
      total = &by_name[trace.call_name(call.name)];
    }
    total->add(if_valid(call.span, trace.own_time(call)));
    if (call.result != 0) ++total->failed;
  }
  for (const CallTotal& call : trace.stated.call_totals) {
    by_name[call.name].count += call.count;
    Tally::add_time(by_name[call.name].total, call.total);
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
  for (const UnifiedMemoryTotal& stated : trace.stated.unified_memory_totals) {
    Total& total = by_kind[name_of(stated.kind)];
    total.amount_is_bytes = is_migration(stated.kind);
    total.amount_known = total.amount_known && stated.amount;
    add_capped(total.count, stated.count);
    Tally::add_time(total.total, stated.time);
    add_capped(total.amount, stated.amount.value_or(0));
    if (stated.time) add_capped(total.timed_amount, stated.amount.value_or(0));
  }
  // CUPTI gives a fault on the CPU a moment, and no length.
  for (auto& [name, total] : by_kind) {
    if (total.total == 0) total.total.reset();
  }
  return most_time_first(by_kind);
}

std::vector<Total> total_overheads(const Trace& trace) {
  std::map<std::string_view, Total> by_kind;
  for (const Overhead& overhead : trace.overheads) {
    const Time time = overhead.is_profilers() ? overhead.span.duration()
                                              : trace.own_time(overhead.span, overhead.thread);
    by_kind[name_of(overhead.kind)].add(if_valid(overhead.span, time));
  }
  return most_time_first(by_kind);
}

}  // namespace

std::optional<Time> Activity::copy_time() const {
  if (copies.empty() && lists_copies) return 0;
  std::optional<Time> time;
  for (const Total& kind : copies) Tally::add_time(time, kind.total);
  return time;
}

std::optional<Time> gpu_time(const Trace& trace, const GpuOp& op,
                             const std::vector<std::optional<Time>>& shape_medians) {
  if (op.instrumented) return shape_medians[trace.shape_of(op)];
  return op.has_duration() ? std::optional(op.span.duration()) : std::nullopt;
}

Activity activity_totals(const Trace& trace, const SpanSet& observed,
                         const std::vector<std::optional<Time>>& shape_medians) {
  Activity activity{.api_calls = total_calls(trace),
                    .syncs = total_syncs(trace),
                    .unified_memory = total_unified_memory(trace),
                    .overheads = total_overheads(trace)};
  total_transfers(trace, activity);
  activity.lists_copies = trace.coverage.copies && !trace.is_untimed();
  total_ranges(trace, observed, shape_medians, activity);
  activity.unclosed_ranges = std::ranges::count_if(trace.ranges, &Range::unclosed);
  return activity;
}

}  // namespace gprof::analyzer
