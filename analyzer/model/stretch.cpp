#include "analyzer/model/stretch.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "analyzer/model/ranges.h"

namespace gprof::analyzer {
namespace {

bool begins_in(Span span, Span stretch) {
  return span.valid() && span.start >= stretch.start && span.start < stretch.end;
}

// For each row its new position, or kNone.
std::vector<Index> positions_of(const std::vector<bool>& is_kept) {
  std::vector<Index> positions;
  positions.reserve(is_kept.size());
  Index next = 0;
  for (const bool kept : is_kept) positions.push_back(kept ? next++ : kNone);
  return positions;
}

template <class Row>
void keep_rows(std::vector<Row>& table, const std::vector<Index>& positions) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (positions[row] != kNone) table[kept++] = table[row];
  }
  table.resize(kept);
}

void renumber(std::vector<Index>& rows, const std::vector<Index>& positions) {
  for (Index& row : rows) row = positions[row];
  std::erase(rows, kNone);
}

template <class Event>
void cut_to(std::vector<Event>& events, Span stretch) {
  std::erase_if(events, [&](const Event& event) {
    return !begins_in(event.span, stretch) &&
           (event.span.start >= stretch.end || event.span.end <= stretch.start);
  });
  for (Event& event : events)
    event.span = {std::max(event.span.start, stretch.start), std::min(event.span.end, stretch.end)};
}

// Returns when the work that began earlier ends.
Time keep_gpu_work(Trace& trace, Span stretch) {
  Time earlier_end = 0;
  std::vector<bool> is_kept;
  is_kept.reserve(trace.ops.size());
  for (const GpuOp& op : trace.ops) {
    is_kept.push_back(begins_in(op.span, stretch));
    if (op.span.start < stretch.start) earlier_end = std::max(earlier_end, op.span.end);
  }
  const std::vector<Index> positions = positions_of(is_kept);
  keep_rows(trace.ops, positions);
  keep_rows(trace.waits, positions);
  keep_rows(trace.stated.rows, positions);
  renumber(trace.stated.ops_in_file_order, positions);
  return earlier_end;
}

void keep_calls(Trace& trace, Span stretch) {
  std::vector<bool> is_kept;
  is_kept.reserve(trace.calls.size());
  for (const ApiCall& call : trace.calls) is_kept.push_back(begins_in(call.span, stretch));
  for (const GpuOp& op : trace.ops) {
    if (op.call != kNone) is_kept[op.call] = true;
  }
  const std::vector<Index> positions = positions_of(is_kept);
  keep_rows(trace.calls, positions);
  keep_rows(trace.stacks, positions);
  renumber(trace.stated.calls_in_file_order, positions);
  std::erase_if(trace.syncs, [&](const Sync& sync) {
    return sync.call != kNone ? !is_kept[sync.call] : !begins_in(sync.span, stretch);
  });
  std::erase_if(trace.collective_calls,
                [&](const CollectiveCall& one) { return !is_kept[one.call]; });
  const auto follow = [&](auto& events) {
    for (auto& event : events) {
      if (event.call != kNone) event.call = positions[event.call];
    }
  };
  follow(trace.ops);
  follow(trace.syncs);
  follow(trace.overheads);
  follow(trace.collective_calls);
}

// The level at its beginning stays.
void keep_levels(std::vector<MemoryLevel>& levels, Span stretch) {
  levels.erase(std::ranges::lower_bound(levels, stretch.end, {}, &MemoryLevel::time), levels.end());
  const auto later = std::ranges::upper_bound(levels, stretch.start, {}, &MemoryLevel::time);
  if (later != levels.begin()) levels.erase(levels.begin(), later - 1);
}

// A kernel may have been measured with other arguments, or before it was edited, outside it.
void keep_measurements(Trace& trace, Span stretch) {
  const auto class_of = [&](Index position) {
    const LaunchConfig& config = trace.configs[position];
    return std::tuple(config.shape, config.launch.code, config.launch.arguments);
  };
  std::vector<std::optional<bool>> ran_inside(trace.configs.size());  // nothing if it never ran
  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel) continue;
    ran_inside[op.detail] = ran_inside[op.detail] == true || begins_in(op.span, stretch);
  }
  std::map<decltype(class_of(0)), bool> classes;
  for (Index config = 0; config < ran_inside.size(); ++config) {
    if (ran_inside[config]) classes[class_of(config)] |= *ran_inside[config];
  }
  const auto is_outside = [&](const auto& sample) {
    const auto found = classes.find(class_of(sample.launch.config));
    return found != classes.end() && !found->second;
  };
  std::erase_if(trace.counter_samples, is_outside);
  std::erase_if(trace.source_samples, is_outside);
  std::erase_if(trace.stall_samples, is_outside);
}

}  // namespace

void keep_stretch(Trace& trace, Span stretch) {
  stretch.start = std::clamp<Time>(stretch.start, 0, trace.duration);
  stretch.end = std::clamp(stretch.end, stretch.start, trace.duration);
  trace.chosen = stretch;
  keep_measurements(trace, stretch);
  // The GPU is not idle while work that was left out runs on.
  const Time watched_from = std::clamp(keep_gpu_work(trace, stretch), stretch.start, stretch.end);
  const SpanSet outside({{0, watched_from}, {stretch.end, trace.duration}});
  for (Process& process : trace.processes)
    process.captured = process.captured.value_or(SpanSet({{0, trace.duration}})).without(outside);

  for (Process& process : trace.processes) {
    if (process.all_blocks_at > stretch.end) process.all_blocks_at.reset();
  }

  keep_calls(trace, stretch);
  cut_to(trace.overheads, stretch);
  cut_to(trace.samples, stretch);
  cut_to(trace.ranges, stretch);
  index_ranges(trace.ranges);
  std::erase_if(trace.unified_memory,
                [&](const UnifiedMemoryEvent& event) { return !begins_in(event.span, stretch); });
  std::erase_if(trace.held_blocks,
                [&](const HeldBlock& block) { return block.span.start >= stretch.end; });
  std::erase_if(trace.refused_blocks, [&](const RefusedBlock& block) {
    return !begins_in({block.time, block.time}, stretch);
  });
  for (Gpu& gpu : trace.gpus) {
    keep_levels(gpu.memory, stretch);
    std::erase_if(gpu.states, [&](const format::GpuStateRecord& state) {
      return !begins_in({static_cast<Time>(state.time), static_cast<Time>(state.time)}, stretch);
    });
    for (auto* samples : {&gpu.use, &gpu.bursts}) {
      std::erase_if(*samples, [&](const format::LiveSampleRecord& sample) {
        return static_cast<Time>(sample.start) < stretch.start ||
               static_cast<Time>(sample.end) > stretch.end;
      });
    }
  }
}

}  // namespace gprof::analyzer
