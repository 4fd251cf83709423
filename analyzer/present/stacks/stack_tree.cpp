#include "analyzer/present/stacks/stack_tree.h"

#include <algorithm>
#include <utility>

#include "analyzer/model/stacks.h"
#include "analyzer/present/stacks/own_idle_time.h"
#include "analyzer/stats/activity.h"
#include "analyzer/stats/host/gap_examiner.h"
#include "analyzer/stats/host/idle_wording.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// Beyond this a stack is a runaway recursion, whose lines in an export would grow quadratically.
constexpr std::uint32_t kDeepestStack = 400;

// Finds the node of a trace's frame, adding it and its callers when they are first needed.
class FrameNodes {
 public:
  FrameNodes(const Trace& trace, StackTree& tree)
      : trace_(trace), tree_(tree), nodes_(trace.frames.size(), kNone) {}

  Index operator[](Index frame) {
    if (frame == kNone) return without_stack();
    for (; frame != kNone && nodes_[frame] == kNone; frame = trace_.frames[frame].caller) {
      missing_.push_back(frame);
    }
    Index node = frame == kNone ? StackTree::kRoot : nodes_[frame];
    for (; !missing_.empty(); missing_.pop_back()) {
      if (tree_.nodes[node].depth < kDeepestStack) {
        node = tree_.child(node, label_of(trace_.frames[missing_.back()]));
      }
      nodes_[missing_.back()] = node;
    }
    return node;
  }

 private:
  // Where nothing has a stack, that needs saying only once.
  Index without_stack() {
    if (trace_.frames.empty()) return StackTree::kRoot;
    if (no_stack_ == kNone) {
      no_stack_ = tree_.child(StackTree::kRoot, tree_.label({.name = "no stack"}));
    }
    return no_stack_;
  }

  Index label_of(const Frame& frame) {
    const auto [entry, is_new] =
        labels_.try_emplace({role_of(frame), frame.function, frame.file, frame.line});
    if (is_new) {
      entry->second =
          tree_.label({role_of(frame), function_name(trace_, frame), place_of(trace_, frame)});
    }
    return entry->second;
  }

  const Trace& trace_;
  StackTree& tree_;
  std::vector<Index> nodes_;
  std::vector<Index> missing_;
  std::map<std::tuple<StackRole, Index, Index, std::uint32_t>, Index> labels_;
  Index no_stack_ = kNone;
};

// The part of a span that counts, if any does.
std::optional<Span> part_in_scope(const StackScope& scope, const Context& context, Span span) {
  if (!scope.processes.empty() && !scope.processes[context.process]) return std::nullopt;
  if (scope.spans.empty()) return span;
  const Span wanted = scope.spans[context.gpu];
  if (!span.valid() || span.end <= wanted.start || span.start >= wanted.end) return std::nullopt;
  return Span{std::max(span.start, wanted.start), std::min(span.end, wanted.end)};
}

// The idle time between each GPU's first work and its last.
Time idle_in_scope(const Trace& trace, const std::vector<SpanSet>& observed,
                   const StackScope& scope) {
  std::vector<SpanCursor> cursors(observed.begin(), observed.end());
  Time idle = 0;
  for_each_inner_gap(trace, [&](Index gpu, Span gap, Index next) {
    const std::optional<Span> part = part_in_scope(scope, trace.context_of(trace.ops[next]), gap);
    if (part) add_capped(idle, cursors[gpu].overlap(*part));
  });
  return idle;
}

}  // namespace

void StackTime::add(const StackTime& more) {
  add_capped(time, more.time);
  add_capped(before, more.before);
  add_capped(count, more.count);
  has_estimates = has_estimates || more.has_estimates;
  if (longest.valid() && longest.duration() >= more.longest.duration()) return;
  longest = more.longest;
  op = more.op;
}

StackTree::StackTree() : labels{{.name = "all"}}, nodes(1) {}

Index StackTree::label(StackLabel wanted) {
  const auto [entry, is_new] = known_labels_.try_emplace(
      {wanted.role, wanted.name, wanted.place.file, wanted.place.line}, labels.size());
  if (is_new) labels.push_back(std::move(wanted));
  return entry->second;
}

Index StackTree::child(Index parent, Index of_label) {
  const auto [entry, is_new] =
      children_.try_emplace(std::uint64_t{parent} << 32U | of_label, nodes.size());
  if (is_new) nodes.push_back({parent, of_label, nodes[parent].depth + 1});
  return entry->second;
}

StackScope StackScope::during(const Trace& trace, std::optional<Span> window) {
  return {std::vector<Span>(window ? trace.gpus.size() : 0, window.value_or(Span{}))};
}

StackScope StackScope::steady(const Trace& trace, const Steps& steps) {
  StackScope scope{std::vector<Span>(trace.gpus.size())};
  for (const Loop& loop : steps.loops) {
    scope.spans[loop.gpu] = scope.spans[loop.gpu].joined(loop.steady);
  }
  return scope;
}

void add_gpu_time(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians,
                  const StackScope& scope, StackTree& tree) {
  FrameNodes nodes(trace, tree);
  std::map<std::pair<OpKind, Index>, Index> leaves;
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!part_in_scope(scope, trace.context_of(op), op.span)) continue;
    const std::optional<Time> time = gpu_time(trace, op, shape_medians);
    if (!time) continue;
    const bool is_kernel = op.kind == OpKind::kKernel;
    const auto [leaf, is_new] = leaves.try_emplace(
        {op.kind, is_kernel ? trace.kernel_index_of(op)
                            : static_cast<Index>(trace.transfers[op.detail].kind)});
    if (is_new) {
      leaf->second =
          tree.label({is_kernel ? StackRole::kKernel : StackRole::kTransfer, op_name(trace, op)});
    }
    const Index node = tree.child(nodes[trace.stack_of(op)], leaf->second);
    tree.nodes[node].own.add({.time = std::max<Time>(*time - trace.waiting_of(op), 0),
                              .count = trace.count_of(op),
                              .longest = op.span,
                              .op = row,
                              .has_estimates = op.estimated});
  }
}

void add_idle_time(const Trace& trace, const StackScope& scope, StackTree& tree) {
  if (trace.is_untimed() || !trace.has_true_starts()) return;
  const OwnIdleTime idle = own_idle_time(trace);
  FrameNodes nodes(trace, tree);
  std::map<IdleCause, Index> leaves;
  const auto add = [&](Index parent, IdleCause cause, const StackTime& time) {
    const auto [leaf, is_new] = leaves.try_emplace(cause);
    if (is_new) leaf->second = tree.label({StackRole::kCause, cause_in_words(cause)});
    const Index node = tree.child(parent, leaf->second);
    tree.nodes[node].own.add(time);
  };
  Time rest = idle_in_scope(trace, idle.observed, scope);
  for (const std::vector<IdleSlice>& slices : idle.slices) {
    for (const IdleSlice& slice : slices) {
      const std::optional<Span> part =
          part_in_scope(scope, trace.context_of(trace.ops[slice.next]), slice.span);
      if (!part) continue;
      add(slice.blamed() == kNone ? StackTree::kRoot : nodes[slice.blamed()], slice.cause,
          {.time = part->duration(), .longest = *part});
      rest -= std::min(rest, part->duration());
    }
  }
  if (rest > 0) add(StackTree::kRoot, IdleCause::kShortGaps, {.time = rest});
}

}  // namespace gprof::analyzer
