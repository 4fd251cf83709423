#include "analyzer/stats/range_totals.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "analyzer/model/operator_ranges.h"
#include "analyzer/model/stacks.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// The moments at which one thread's ranges begin or end, each with the totals before it.
class RangeEdges {
 public:
  struct Edge {
    Time time = 0;
    std::uint64_t ops = 0;
    Time gpu_time = 0;
    Time kernel_time = 0;
    std::uint64_t estimates = 0;
  };

  explicit RangeEdges(std::vector<Time> times) {
    sort_nearly_sorted(times, std::identity());
    times.erase(std::unique(times.begin(), times.end()), times.end());
    edges_.reserve(times.size());
    for (const Time time : times) edges_.push_back({time});
  }

  void add_launch(Time called, Time duration, const GpuOp& op) {
    const std::size_t next = count_until(called);
    if (next == edges_.size()) return;
    ++edges_[next].ops;
    add_capped(edges_[next].gpu_time, duration);
    if (op.kind == OpKind::kKernel) add_capped(edges_[next].kernel_time, duration);
    if (op.estimated) ++edges_[next].estimates;
  }

  // Call once, after the last launch.
  void accumulate() {
    for (std::size_t edge = 1; edge < edges_.size(); ++edge) {
      edges_[edge].ops += edges_[edge - 1].ops;
      edges_[edge].estimates += edges_[edge - 1].estimates;
      add_capped(edges_[edge].gpu_time, edges_[edge - 1].gpu_time);
      add_capped(edges_[edge].kernel_time, edges_[edge - 1].kernel_time);
    }
  }

  [[nodiscard]] bool empty() const { return edges_.empty(); }
  const Edge& at(Time edge) { return edges_[count_until(edge) - 1]; }

 private:
  std::size_t count_until(Time time) {
    return seeker_.count_until(edges_, time, [](const Edge& edge) { return edge.time; });
  }

  std::vector<Edge> edges_;
  Seeker seeker_;
};

// The mean idle time of the GPUs before each of some moments.
class IdleClock {
 public:
  IdleClock(const Trace& trace, const SpanSet& observed, std::vector<Time> moments)
      : moments_(std::move(moments)), idle_(moments_.size() + 1) {
    sort_nearly_sorted(moments_, std::identity());
    // At first each has the idle time since the moment before it, but for the gaps that span all
    // of that, which are counted by where they begin and end.
    std::vector<std::int32_t> spanning(idle_.size());
    SpanCursor cursor(observed);
    std::set<Index> used;
    for (const Context& context : trace.contexts) used.insert(context.gpu);
    for_each_gpu_gap(trace, [&](Index /*gpu*/, Span gap, Index /*next*/) {
      const std::size_t first = seeker_.count_until(moments_, gap.start, std::identity());
      if (first == moments_.size() || moments_[first] >= gap.end)
        return add_capped(idle_[first], cursor.overlap(gap));
      const std::size_t last = seeker_.count_until(moments_, gap.end, std::identity());
      add_capped(idle_[first], cursor.overlap({gap.start, moments_[first]}));
      add_capped(idle_[last], cursor.overlap({moments_[last - 1], gap.end}));
      ++spanning[first + 1];
      --spanning[last];
    });
    if (used.empty()) ++spanning[0];

    const auto gpus = static_cast<Time>(std::max<std::size_t>(used.size(), 1));
    Time sum = 0;
    std::int32_t idle_gpus = 0;
    for (std::size_t at = 0; at < moments_.size(); ++at) {
      idle_gpus += spanning[at];
      add_capped(sum, idle_[at]);
      const Time since =
          idle_gpus > 0 ? cursor.overlap({at > 0 ? moments_[at - 1] : 0, moments_[at]}) : 0;
      add_capped(sum, std::min(since, INT64_MAX / gpus) * idle_gpus);
      idle_[at] = sum / gpus;
    }
  }

  Time at(Time moment) { return idle_[seeker_.count_until(moments_, moment, std::identity()) - 1]; }

 private:
  std::vector<Time> moments_;
  std::vector<Time> idle_;
  Seeker seeker_;
};

// PyTorch runs the backward pass on a thread of its own, while the one that asked for it waits.
class Askers {
 public:
  explicit Askers(const Trace& trace)
      : trace_(trace), is_autograd_(trace.threads.size()), latest_(trace.processes.size(), kNone) {}

  // The thread on whose behalf this launch was made, or kNone if that is its own. Call in order.
  Index of(const ApiCall& call) {
    std::optional<bool>& is_autograd = is_autograd_[call.thread];
    if (!is_autograd)
      is_autograd = innermost(trace_, trace_.stack_of(call), format::FrameKind::kBackward) != kNone;
    Index& latest = latest_[trace_.threads[call.thread].process];
    if (*is_autograd) return latest;
    latest = call.thread;
    return kNone;
  }

 private:
  const Trace& trace_;
  std::vector<std::optional<bool>> is_autograd_;
  std::vector<Index> latest_;  // by process: the last other thread that launched
};

// Gives each launch to its thread's edges, and returns what no range holds.
OutsideRanges share_out_work(const Trace& trace,
                             const std::vector<std::optional<Time>>& shape_medians,
                             std::vector<RangeEdges>& edges) {
  OutsideRanges outside{.gpu_ops = trace.ops.size()};
  Askers askers(trace);
  for (const GpuOp& op : trace.ops) {
    const Time duration =
        op.instrumented ? gpu_time(trace, op, shape_medians).value_or(0) : op.span.duration();
    const auto add_outside = [&] {
      add_capped(outside.gpu_time, duration);
      if (op.kind == OpKind::kKernel) add_capped(outside.kernel_time, duration);
      if (op.estimated) ++outside.estimates;
    };
    add_outside();
    if (op.call == kNone || !trace.calls[op.call].span.valid()) continue;
    const ApiCall& call = trace.calls[op.call];
    edges[call.thread].add_launch(call.span.start, duration, op);
    ApiCall asked = call;
    asked.thread = askers.of(call);
    if (asked.thread == kNone) {
      if (edges[call.thread].empty()) ++outside.from_other_threads;
      continue;
    }
    edges[asked.thread].add_launch(call.span.start, duration, op);
    // The ranges of both threads will take it away below.
    if (trace.range_of(call) != kNone && trace.range_of(asked) != kNone) {
      ++outside.gpu_ops;
      add_outside();
    }
  }
  for (RangeEdges& own : edges) own.accumulate();

  std::vector<Frontier> covered(edges.size());
  for (const Range& range : trace.ranges) {
    if (!range.span.valid() || range.span.duration() == 0) continue;
    const Span fresh = covered[range.thread].advance(range.span);
    if (fresh.duration() == 0) continue;
    const RangeEdges::Edge& first = edges[range.thread].at(fresh.start);
    const RangeEdges::Edge& last = edges[range.thread].at(fresh.end);
    outside.gpu_ops -= last.ops - first.ops;
    outside.estimates -= last.estimates - first.estimates;
    outside.gpu_time -= std::min(outside.gpu_time, last.gpu_time - first.gpu_time);
    outside.kernel_time -= std::min(outside.kernel_time, last.kernel_time - first.kernel_time);
  }
  return outside;
}

}  // namespace

void total_ranges(const Trace& trace, const SpanSet& observed,
                  const std::vector<std::optional<Time>>& shape_medians, Activity& activity) {
  for (const CallTotal& range : trace.stated.range_totals) {
    activity.ranges.push_back({{.count = range.count, .total = range.total}, range.text});
  }
  if (trace.ranges.empty()) return;
  std::vector<std::vector<Time>> moments(trace.threads.size());
  for (const Range& range : trace.ranges) {
    if (!range.span.valid() || range.span.duration() == 0) continue;
    moments[range.thread].push_back(range.span.start);
    moments[range.thread].push_back(range.span.end);
  }
  std::vector<Time> all_moments;
  std::vector<RangeEdges> edges;
  edges.reserve(moments.size());
  for (std::vector<Time>& own : moments) {
    all_moments.insert(all_moments.end(), own.begin(), own.end());
    edges.emplace_back(std::move(own));
  }
  IdleClock idle(trace, observed, std::move(all_moments));
  const OutsideRanges outside = share_out_work(trace, shape_medians, edges);
  if (trace.coverage.calls && !std::ranges::all_of(edges, &RangeEdges::empty))
    activity.outside_ranges = outside;

  struct Group {
    RangeTotal total;
    Index thread = kNone;
    Time reached = 0;  // on that thread
  };
  std::map<std::tuple<Index, Index, bool>, Group> groups;
  const std::vector<Index> names = names_for_totals(trace);
  for (const Range& range : trace.ranges) {
    Group& group = groups[{range.domain, names[range.text], range.is_mark}];
    RangeTotal& total = group.total;
    if (!range.span.valid()) {
      total.add(std::nullopt);
      continue;
    }
    // A range inside another of the same name must not count twice.
    if (std::exchange(group.thread, range.thread) != range.thread) group.reached = 0;
    const Span fresh{std::max(range.span.start, group.reached),
                     std::max(range.span.end, group.reached)};
    group.reached = fresh.end;
    total.add(trace.own_time(fresh, range.thread));
    if (fresh.duration() == 0) continue;
    const RangeEdges::Edge& first = edges[range.thread].at(fresh.start);
    const RangeEdges::Edge& last = edges[range.thread].at(fresh.end);
    total.gpu_ops += last.ops - first.ops;
    total.estimates += last.estimates - first.estimates;
    add_capped(total.gpu_time, last.gpu_time - first.gpu_time);
    add_capped(total.kernel_time, last.kernel_time - first.kernel_time);
    const Time idle_before = idle.at(fresh.start);
    add_capped(total.idle_time, idle.at(fresh.end) - idle_before);
  }

  std::vector<RangeTotal>& totals = activity.ranges;
  totals.reserve(groups.size());
  for (auto& [key, group] : groups) {
    std::tie(group.total.domain, group.total.text, group.total.is_mark) = key;
    totals.push_back(group.total);
  }
  std::ranges::stable_sort(totals, std::greater(), &RangeTotal::total);
}

}  // namespace gprof::analyzer
