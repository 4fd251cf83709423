#include "analyzer/load/parts/join_host.h"

#include <algorithm>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "analyzer/text/library_kernels.h"
#include "collector/format/user_code.h"

namespace gprof::analyzer {

HostJoiner::HostJoiner(std::span<Part* const> parts, Trace& trace, TextTable& texts)
    : parts_(parts), part_(*parts[0]), trace_(trace), tree_(parts, trace, texts) {}

void HostJoiner::join_origins() {
  const auto configs = std::span(trace_.configs).last(part_.shapes.size());
  for (const format::OriginRecord& record : part_.origins) {
    const auto shape = part_.shape_positions.find(record.shape);
    if (shape == part_.shape_positions.end() || record.origin > format::CodeOrigin::kGenerated)
      continue;
    Kernel& kernel = trace_.kernels[trace_.shapes[configs[shape->second].shape].kernel];
    if (kernel.origin != format::CodeOrigin::kUnknown) continue;
    // Without symbols, only its name tells a kernel that was linked in from the program's own.
    const bool is_linked_in = record.origin == format::CodeOrigin::kProgram &&
                              tree_.lacks_names(part_.text(record.binary)) &&
                              is_library_kernel(kernel);
    kernel.origin = is_linked_in ? format::CodeOrigin::kLibrary : record.origin;
    kernel.binary = trace_.texts[part_.text(record.binary)].substr(0, kLongestSystemName);
  }
}

void HostJoiner::join_stacks() {
  if (part_.stacks.empty()) return;
  // Operators alone lead to no line.
  trace_.processes.back().has_stacks = std::ranges::any_of(part_.frames, [](const auto& frame) {
    return frame.kind != format::FrameKind::kOperator && frame.kind != format::FrameKind::kBackward;
  });
  const std::size_t first_call = trace_.calls.size();
  trace_.stacks.resize(first_call + part_.calls.size(), kNone);
  sort_nearly_sorted(part_.stacks, [](const format::StackRecord& one) { return one.correlation; });
  auto stack = part_.stacks.begin();
  for (std::size_t call = 0; call < part_.calls.size(); ++call) {
    const std::uint32_t correlation = part_.calls[call].correlation;
    while (stack != part_.stacks.end() && stack->correlation < correlation) ++stack;
    if (stack != part_.stacks.end() && stack->correlation == correlation)
      trace_.stacks[first_call + call] = tree_.frame(0, stack->frame);
  }
}

std::vector<GraphNode> HostJoiner::graph_nodes() {
  using format::NodeStackRecord;
  const auto node_of = [](const NodeStackRecord& one) {
    return pair_key(one.graph, one.graph_node);
  };
  std::ranges::stable_sort(part_.node_stacks, {}, [&](const NodeStackRecord& one) {
    return std::pair(node_of(one), one.changed_by);
  });
  const auto frame_in = [&](std::span<const NodeStackRecord> history, std::uint32_t launch) {
    const auto next = std::ranges::upper_bound(history, launch, {}, &NodeStackRecord::changed_by);
    return next == history.begin() ? kNone : tree_.frame(0, std::prev(next)->frame);
  };
  std::vector<GraphNode> nodes;
  std::vector<std::span<const NodeStackRecord>> changes;  // of each, or empty
  for (const std::uint64_t key : part_.graph_nodes.keys()) {
    const std::span<const NodeStackRecord> history(
        std::ranges::lower_bound(part_.node_stacks, key, {}, node_of),
        std::ranges::upper_bound(part_.node_stacks, key, {}, node_of));
    nodes.push_back({first_of(key), second_of(key), frame_in(history, 0)});
    changes.push_back(history.empty() || history.back().changed_by == 0 ? history.first(0)
                                                                        : history);
  }
  if (std::ranges::all_of(changes, [](const auto& history) { return history.empty(); }))
    return nodes;

  std::unordered_map<std::uint64_t, Index> later;  // by the first one, and the frame
  for (GpuOp& op : part_.ops) {
    if (op.graph_node == kNone || changes[op.graph_node].empty()) continue;
    GraphNode node = nodes[op.graph_node];
    // The work in a conditional node's body has no call, which would tell when it was launched.
    node.frame = op.call == kNone
                     ? kNone
                     : frame_in(changes[op.graph_node],
                                part_.calls[op.call - trace_.calls.size()].correlation);
    if (node.frame == nodes[op.graph_node].frame) continue;
    const auto [entry, is_new] =
        later.try_emplace(pair_key(op.graph_node, node.frame), size_of(nodes));
    if (is_new) nodes.push_back(node);
    op.graph_node = entry->second;
  }
  return nodes;
}

// Sampling may begin before the collector is loaded, and so before the trace's time does.
std::unordered_map<std::uint32_t, std::uint32_t> HostJoiner::join_samples() {
  const auto on_axis = [&](std::uint64_t time) {
    return std::clamp<Time>(static_cast<Time>(time - trace_.epoch_ns), 0, trace_.duration);
  };
  std::unordered_map<std::uint32_t, std::uint32_t> children;
  std::vector<HostSample> samples;
  for (std::size_t at = 0; at < parts_.size(); ++at) {
    if (at > 0) part_.thread_names.merge(parts_[at]->thread_names);
    for (const format::SampleRecord& record : std::exchange(parts_[at]->samples, {})) {
      if (record.start == 0 || record.start > record.end || record.end > INT64_MAX / 2) {
        ++trace_.invalid_times;
        continue;
      }
      // A lone sample is an instant, and code that moves from line to line has no others.
      const Span span{on_axis(record.start), on_axis(std::max(record.end, record.start + 1))};
      if (span.duration() <= 0) continue;
      if (record.child != 0) children[record.thread] = record.child;
      const bool is_known = record.state <= format::HostState::kSleeping;
      samples.push_back({span, size_of(trace_.threads) + part_.threads[record.thread],
                         tree_.frame(at, record.frame),
                         is_known ? record.state : format::HostState::kUnknown});
    }
  }
  trace_.processes.back().has_samples = !samples.empty();
  std::ranges::stable_sort(
      samples, {}, [](const HostSample& one) { return std::pair(one.thread, one.span.start); });
  for (HostSample& sample : samples) {
    if (!trace_.samples.empty() && trace_.samples.back().thread == sample.thread)
      sample.span.start = std::max(sample.span.start, trace_.samples.back().span.end);
    if (sample.span.duration() > 0) trace_.samples.push_back(sample);
  }
  return children;
}

void find_linked_kernels(Trace& trace) {
  std::vector<Index> archives(trace.frames.size());
  for (Index at = 0; at < trace.frames.size(); ++at) {
    const Frame& frame = trace.frames[at];
    if (frame.kind != format::FrameKind::kNative) continue;
    if (frame.caller != kNone) archives[at] = archives[frame.caller];
    if (format::is_linked_archive(trace.texts[frame.file])) archives[at] = frame.file;
  }
  if (std::ranges::count(archives, 0) == std::ssize(archives)) return;
  for (const GpuOp& op : trace.ops) {
    const Index frame = op.kind == OpKind::kKernel ? trace.stack_of(op) : kNone;
    if (frame == kNone || archives[frame] == 0) continue;
    Kernel& kernel = trace.kernels[trace.kernel_index_of(op)];
    if (std::exchange(kernel.origin, format::CodeOrigin::kLibrary) != format::CodeOrigin::kLibrary)
      kernel.binary = trace.texts[archives[frame]];
  }
}

void name_operations(Trace& trace) {
  // A backward node's callers are the forward pass, whose operator is another.
  std::vector<Index> operations(trace.frames.size());
  for (Index at = 0; at < trace.frames.size(); ++at) {
    const Frame& frame = trace.frames[at];
    if (frame.kind == format::FrameKind::kOperator) {
      operations[at] = frame.function;
    } else if (frame.caller != kNone && frame.kind == format::FrameKind::kNative) {
      operations[at] = operations[frame.caller];
    }
  }
  if (std::ranges::count(operations, 0) == std::ssize(operations)) return;
  std::unordered_map<std::uint64_t, std::uint64_t> launches;  // by kernel and operation
  for (const GpuOp& op : trace.ops) {
    const Index frame = op.kind == OpKind::kKernel ? trace.stack_of(op) : kNone;
    if (frame != kNone) ++launches[pair_key(trace.kernel_index_of(op), operations[frame])];
  }
  std::vector<std::pair<std::uint64_t, Index>> most(trace.kernels.size());
  for (const auto& [key, count] : launches)
    most[first_of(key)] = std::max(most[first_of(key)], {count, second_of(key)});
  for (Index kernel = 0; kernel < most.size(); ++kernel)
    trace.kernels[kernel].operation = trace.texts[most[kernel].second];
}

}  // namespace gprof::analyzer
