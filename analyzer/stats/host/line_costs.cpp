#include "analyzer/stats/host/line_costs.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/host/frame_facts.h"
#include "analyzer/stats/host/host_waits.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// Waiting is no cost of its own: the GPU works meanwhile.
Time gpu_and_idle(const LineCosts& costs) {
  Time sum = costs.gpu;
  add_capped(sum, costs.idle);
  return sum;
}

void put_costliest_first(HostLines& host) {
  std::vector<Index> order(host.lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index line) {
    return std::pair(gpu_and_idle(host.lines[line].steady), gpu_and_idle(host.lines[line].all));
  });
  std::vector<Index> new_place(order.size());
  std::vector<HostLine> sorted;
  for (const Index line : order) {
    new_place[line] = static_cast<Index>(sorted.size());
    sorted.push_back(std::move(host.lines[line]));
  }
  host.lines = std::move(sorted);
  for (ShapeLine& shape : host.shapes) shape.line = new_place[shape.line];
}

template <class Key>
Key key_with_most(const std::map<Key, Time>& times) {
  return std::ranges::max_element(times, {}, &std::pair<const Key, Time>::second)->first;
}

class LineGatherer {
 public:
  LineGatherer(const Trace& trace, const FrameFacts& frames, const std::vector<SpanSet>& steady)
      : trace_(trace), steady_(steady), frames_(frames), positions_(trace.frames.size(), kNone) {}

  void add_gpu_work() {
    std::vector<SpanCursor> in_steady(steady_.begin(), steady_.end());
    // Most stacks launch one shape, so the entry that each had last saves looking it up.
    std::vector<std::pair<const std::uint64_t, Time>*> entries(trace_.frames.size());
    Time kernel_time = 0;
    Time placed = 0;
    for (const GpuOp& op : trace_.ops) {
      const bool is_kernel = op.kind == OpKind::kKernel;
      const Time time = is_timed(op) ? trace_.work_of(op).duration() : 0;
      if (is_kernel) add_capped(kernel_time, time);
      const Index stack = trace_.stack_of(op);
      const Index line = position_of(stack);
      if (line == kNone) continue;
      add(line, {.launches = is_kernel ? 1U : 0U, .gpu = time, .estimates = op.estimated ? 1U : 0U},
          in_steady[trace_.context_of(op).gpu].covers({op.span.start, op.span.start + 1}));
      if (is_kernel) add_capped(placed, time);
      const std::uint64_t key =
          std::uint64_t{is_kernel ? trace_.shape_of(op) : kNone} << 32 | stack;
      auto*& entry = entries[stack];
      if (entry == nullptr || entry->first != key) entry = &*work_.try_emplace(key).first;
      add_capped(entry->second, time);
    }
    if (std::ranges::none_of(trace_.processes, &Process::has_stacks)) return;
    host_.kernel_time = kernel_time;
    host_.placed_kernel_time = placed;
  }

  void add_waits() {
    std::vector<std::vector<Span>> spans(trace_.processes.size());
    for (const Context& context : trace_.contexts) {
      const std::vector<Span>& own = steady_[context.gpu].spans();
      spans[context.process].insert(spans[context.process].end(), own.begin(), own.end());
    }
    const std::vector<SpanSet> steady(spans.begin(), spans.end());
    for (const HostWait& wait : host_waits(trace_)) {
      const ApiCall& call = trace_.calls[wait.call];
      const Index line = position_of(trace_.stack_of(call));
      if (line == kNone) continue;
      add(line, {.wait = trace_.own_time(wait.span, call.thread)},
          steady[trace_.threads[call.thread].process].overlap(wait.span) > 0);
    }
  }

  void add_idle(const IdleSlices& slices) {
    for (Index gpu = 0; gpu < slices.gpus.size(); ++gpu) {
      SpanCursor in_steady(steady_[gpu]);
      for (const IdleSlice& slice : slices.gpus[gpu].slices) {
        const Index line = position_of(slice.blamed());
        if (line == kNone) continue;
        add_capped(host_.lines[line].all.idle, slice.span.duration());
        add_capped(host_.lines[line].steady.idle, in_steady.overlap(slice.span));
        add_capped(causes_[line][slice.cause], slice.span.duration());
      }
    }
  }

  HostLines finish() {
    using Operations = std::map<Index, Time>;  // by name, which is 0 for none
    std::vector<Operations> of_lines(host_.lines.size());
    std::map<std::pair<Index, Index>, Operations> of_shapes;
    for (const auto& [key, time] : work_) {
      const auto stack = static_cast<Index>(key);
      const auto shape = static_cast<Index>(key >> 32);
      const Index operation = frames_.operation(stack);
      const Index name = operation == kNone ? 0 : trace_.frames[operation].function;
      add_capped(of_lines[position_of(stack)][name], time);
      if (shape != kNone) add_capped(of_shapes[{shape, position_of(stack)}][name], time);
    }
    for (Index line = 0; line < host_.lines.size(); ++line) {
      HostLine& own = host_.lines[line];
      if (!of_lines[line].empty()) own.operation = trace_.texts[key_with_most(of_lines[line])];
      if (!causes_[line].empty()) own.idle_cause = key_with_most(causes_[line]);
    }
    for (const auto& [key, operations] : of_shapes) {
      ShapeLine one{key.first, key.second, 0, trace_.texts[key_with_most(operations)]};
      for (const auto& [name, time] : operations) add_capped(one.time, time);
      host_.shapes.push_back(std::move(one));
    }
    put_costliest_first(host_);
    return std::move(host_);
  }

 private:
  // In `host_.lines`, or kNone if the stack has no line of the user's.
  Index position_of(Index stack) {
    const Index line = frames_.line(stack);
    if (line == kNone) return kNone;
    if (positions_[line] == kNone) {
      positions_[line] = static_cast<Index>(host_.lines.size());
      host_.lines.push_back({place_of(trace_, trace_.frames[line])});
      causes_.emplace_back();
    }
    return positions_[line];
  }

  void add(Index line, const LineCosts& costs, bool is_steady) {
    host_.lines[line].all.add(costs);
    if (is_steady) host_.lines[line].steady.add(costs);
  }

  const Trace& trace_;
  const std::vector<SpanSet>& steady_;
  const FrameFacts& frames_;
  std::vector<Index> positions_;  // by frame
  HostLines host_;
  std::vector<std::map<IdleCause, Time>> causes_;  // by line
  std::unordered_map<std::uint64_t, Time> work_;   // by shape, or kNone, and stack
};

}  // namespace

HostLines host_lines(const Trace& trace, const FrameFacts& frames, const IdleSlices& slices,
                     const std::vector<SpanSet>& steady) {
  if (trace.frames.empty()) return {};
  LineGatherer lines(trace, frames, steady);
  lines.add_gpu_work();
  lines.add_waits();
  lines.add_idle(slices);
  return lines.finish();
}

void HostLinesSum::add(const HostLines& group, const std::vector<Index>& shapes) {
  if (group.kernel_time) {
    sum_.kernel_time = sum_.kernel_time.value_or(0);
    sum_.placed_kernel_time = sum_.placed_kernel_time.value_or(0);
    add_capped(*sum_.kernel_time, *group.kernel_time);
    add_capped(*sum_.placed_kernel_time, group.placed_kernel_time.value_or(0));
  }
  std::vector<Index> positions;
  for (const HostLine& own : group.lines) {
    const auto [entry, is_new] = lines_.try_emplace(
        {own.place.file, own.place.line, own.place.function}, static_cast<Index>(lines_.size()));
    positions.push_back(entry->second);
    if (is_new) {
      sum_.lines.push_back({own.place});
      largest_.emplace_back();
    }
    HostLine& line = sum_.lines[entry->second];
    line.all.add(own.all);
    line.steady.add(own.steady);
    LineCosts& largest = largest_[entry->second];
    if (own.all.gpu > largest.gpu)
      std::tie(largest.gpu, line.operation) = std::tie(own.all.gpu, own.operation);
    if (own.all.idle > largest.idle)
      std::tie(largest.idle, line.idle_cause) = std::tie(own.all.idle, own.idle_cause);
  }
  for (const ShapeLine& own : group.shapes) {
    const auto [entry, is_new] =
        shapes_.try_emplace({shapes[own.shape], positions[own.line]}, shapes_.size());
    if (is_new) sum_.shapes.push_back({shapes[own.shape], positions[own.line], 0, own.operation});
    add_capped(sum_.shapes[entry->second].time, own.time);
  }
}

HostLines HostLinesSum::finish() {
  put_costliest_first(sum_);
  return std::move(sum_);
}

}  // namespace gprof::analyzer
