#include "analyzer/queries/event_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "analyzer/queries/search.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using Field = EventField;
using Number = std::optional<std::uint64_t>;

Number product_of(const format::Dim3& dims) {
  return dims[0] == 0 ? Number() : std::uint64_t{dims[0]} * dims[1] * dims[2];
}

Number number_in_call(const Trace& trace, const ApiCall& call, Field field) {
  switch (field) {
    case Field::kName:
      return call.name;
    case Field::kStart:
      return call.span.valid() ? Number(call.span.start) : Number();
    case Field::kDuration:
      return call.span.valid() ? Number(trace.own_time(call)) : Number();
    case Field::kThread:
      return trace.threads[call.thread].id;
    case Field::kResult:
      return call.result;
    case Field::kProcess:
      return trace.threads[call.thread].process;
    default:
      const Index range = trace.range_of(call);
      return range == kNone ? Number() : trace.ranges[range].text;
  }
}

Number number_in_launch(const Trace& trace, const GpuOp& op, Field field) {
  const Shape& shape = trace.shapes[trace.shape_of(op)];
  if (field == Field::kName) return shape.kernel;
  if (field == Field::kGrid) return product_of(shape.grid);
  if (field == Field::kBlock) return product_of(shape.block);
  const KnownResources used = trace.known_resources(op.detail);
  return field == Field::kRegisters ? Number(used.registers_per_thread) : used.shared_bytes();
}

Number number_in_copy(const Trace& trace, const GpuOp& op, Field field) {
  const Transfer& transfer = trace.transfers[op.detail];
  if (field == Field::kName) {
    return op.kind == OpKind::kMemset ? UINT16_MAX : static_cast<unsigned>(transfer.kind);
  }
  if (field == Field::kSize) return trace.bytes_of(op);
  if (field == Field::kMemory) {
    return static_cast<unsigned>(transfer.source) << 8U |
           static_cast<unsigned>(transfer.destination);
  }
  if (op.span.duration() == 0 || !trace.bytes_of(op)) return {};
  const double rate = static_cast<double>(transfer.bytes) / static_cast<double>(op.span.duration());
  return static_cast<std::uint64_t>(std::min(rate * 1e6, 1e18));
}

// What a cell sorts by. For a kernel, a call or a range it is the position of the name.
Number number_in(const Trace& trace, const Analysis& analysis, EventRef event, Field field) {
  if (event.kind == TrackKind::kCalls) return number_in_call(trace, trace.calls[event.row], field);
  const GpuOp& op = trace.ops[event.row];
  switch (field) {
    case Field::kStart:
      return op.span.valid() && trace.has_true_starts() ? Number(op.span.start) : Number();
    case Field::kDuration:
      return gpu_time(trace, op, analysis.shape_medians);
    case Field::kStream:
      return trace.stream_id_of(op);
    case Field::kProcess:
      return trace.context_of(op).process;
    case Field::kRange:
      return op.call == kNone ? Number() : number_in_call(trace, trace.calls[op.call], field);
    default:
      return op.kind == OpKind::kKernel ? number_in_launch(trace, op, field)
                                        : number_in_copy(trace, op, field);
  }
}

// For each position that number_in() can give, its place in the alphabet. Empty for other fields.
std::vector<Index> alphabetical_ranks(const Trace& trace, const EventQuery& query) {
  std::vector<std::string_view> names;
  if (query.sort_by == Field::kName && query.kind == EventKind::kLaunch) {
    for (const Kernel& kernel : trace.kernels) names.emplace_back(kernel.label);
  } else if (query.sort_by == Field::kRange ||
             (query.sort_by == Field::kName && query.kind == EventKind::kCall)) {
    names.assign(trace.texts.begin(), trace.texts.end());
  }
  std::vector<Index> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index name) { return names[name]; });
  std::vector<Index> ranks(names.size());
  for (Index rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// A stable radix sort, which passes over the digits that all keys share.
void sort_by_keys(std::vector<Index>& rows, std::vector<std::uint64_t>& keys,
                  const std::atomic<bool>& cancelled) {
  if (std::ranges::is_sorted(keys)) return;
  constexpr unsigned kDigitBits = 11;
  constexpr std::uint64_t kMask = (1U << kDigitBits) - 1;
  std::uint64_t differing = 0;
  for (const std::uint64_t key : keys) differing |= key ^ keys.front();
  std::vector<Index> moved_rows(rows.size());
  std::vector<std::uint64_t> moved_keys(rows.size());
  for (unsigned shift = 0; shift < 64 && !cancelled; shift += kDigitBits) {
    if ((differing >> shift & kMask) == 0) continue;
    std::array<Index, kMask + 1> next{};
    for (const std::uint64_t key : keys) ++next[key >> shift & kMask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const Index to = next[keys[at] >> shift & kMask]++;
      moved_keys[to] = keys[at];
      moved_rows[to] = rows[at];
    }
    keys.swap(moved_keys);
    rows.swap(moved_rows);
  }
}

}  // namespace

std::vector<EventField> fields_of(const Trace& trace, EventKind kind) {
  std::vector<Field> fields = {Field::kName, Field::kStart, Field::kDuration};
  const auto add = [&](std::initializer_list<Field> more) { fields.insert(fields.end(), more); };
  if (kind == EventKind::kLaunch) {
    add({Field::kGrid, Field::kBlock, Field::kRegisters, Field::kSharedMemory, Field::kStream});
  } else if (kind == EventKind::kCopy) {
    add({Field::kSize, Field::kRate, Field::kStream, Field::kMemory});
  } else {
    if (trace.threads.empty() || trace.threads.front().id != kUnknownId) add({Field::kThread});
    if (trace.coverage.call_results) add({Field::kResult});
  }
  if (trace.processes.size() > 1) add({Field::kProcess});
  if (!trace.ranges.empty()) add({Field::kRange});
  return fields;
}

std::string_view title_of(EventField field, EventKind kind) {
  constexpr std::array kNames = {"Kernel", "Kind", "Call"};
  constexpr std::array kTitles = {"",          "Start",  "Duration", "Grid",    "Block",
                                  "Registers", "Shared", "Size",     "Rate",    "Memory",
                                  "Stream",    "Thread", "Result",   "Process", "NVTX range"};
  return field == Field::kName ? kNames[static_cast<std::size_t>(kind)]
                               : kTitles[static_cast<std::size_t>(field)];
}

bool is_text(EventField field) {
  return field == Field::kName || field == Field::kMemory || field >= Field::kResult;
}

bool is_not_measured(const Trace& trace, const Analysis& analysis, EventRef event,
                     EventField field) {
  return field != Field::kRange && !number_in(trace, analysis, event, field);
}

std::string event_cell(const Trace& trace, const Analysis& analysis, EventRef event,
                       EventField field) {
  const Number number = number_in(trace, analysis, event, field);
  if (!number) return field == Field::kRange ? "" : std::string(kNotMeasured);
  const auto op = [&]() -> const GpuOp& { return trace.ops[event.row]; };
  const auto transfer = [&]() -> const Transfer& { return trace.transfers[op().detail]; };
  switch (field) {
    case Field::kName:
      return event_name({trace, analysis}, event);
    case Field::kStart:
      return format_moment(static_cast<Time>(*number));
    case Field::kDuration:
      return format_estimate(static_cast<Time>(*number),
                             event.kind == TrackKind::kStream && !op().has_true_duration());
    case Field::kGrid:
      return format_dims(trace.shapes[trace.shape_of(op())].grid);
    case Field::kBlock:
      return format_dims(trace.shapes[trace.shape_of(op())].block);
    case Field::kSharedMemory:
    case Field::kSize:
      return format_bytes(*number);
    case Field::kRate:
      return *format_bandwidth(transfer().bytes, op().span.duration());
    case Field::kMemory:
      if (op().kind == OpKind::kMemset) return std::string(name_of(transfer().destination));
      return fmt::format("{} to {}", name_of(transfer().source), name_of(transfer().destination));
    case Field::kResult:
      return *number == 0 ? "success" : fmt::format("CUDA error {}", *number);
    case Field::kProcess:
      return trace.processes[*number].label;
    case Field::kRange:
      return elide_end(range_name(trace, 0, static_cast<Index>(*number)), 200);
    default:
      return std::to_string(*number);
  }
}

EventRows select_events(const Trace& trace, const Analysis& analysis, const EventQuery& query,
                        const std::atomic<bool>& cancelled) {
  const TrackKind table = track_kind_of(query.kind);
  const std::size_t events = table == TrackKind::kCalls ? trace.calls.size() : trace.ops.size();
  const NameFilter filter({trace, analysis}, query.text);
  const std::vector<Index> ranks = alphabetical_ranks(trace, query);
  EventRows result;
  if (trace.has_only_totals()) return result;
  std::vector<std::uint64_t> keys;
  std::vector<Index> unknown;
  result.rows.reserve(events);
  keys.reserve(events);
  for (Index row = 0; row < events && !cancelled; ++row) {
    if (table == TrackKind::kStream &&
        (trace.ops[row].kind == OpKind::kKernel) != (query.kind == EventKind::kLaunch)) {
      continue;
    }
    ++result.of_all;
    const EventRef event{table, row};
    if (!is_during(span_of({trace, analysis}, event), query.window) || !filter.matches(event))
      continue;
    const Number number = number_in(trace, analysis, event, query.sort_by);
    (number ? result.rows : unknown).push_back(row);
    if (!number) continue;
    const std::uint64_t key = ranks.empty() ? *number : ranks[*number];
    keys.push_back(query.descending ? ~key : key);
  }
  sort_by_keys(result.rows, keys, cancelled);
  result.rows.insert(result.rows.end(), unknown.begin(), unknown.end());
  return result;
}

}  // namespace gprof::analyzer
