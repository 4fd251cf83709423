#include "analyzer/stats/host/step_causes.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/steps/step_sums.h"

namespace gprof::analyzer {
namespace {

// Of the steps within `reach` of this one, the nearest in length to the median.
const Step& ordinary_step(const Loop& loop, std::size_t near, std::size_t reach = 8) {
  const auto first = loop.steps.begin() + (near - std::min(near, reach));
  const auto last = loop.steps.begin() + std::min(near + reach, loop.steps.size() - 1);
  return *std::ranges::min_element(first, last, {}, [&](const Step& step) {
    return std::pair(step.kind != StepKind::kSteady, std::abs(step.own - loop.median));
  });
}

// The kernel whose time grew most; none if it is a copy's.
void blame_work(const Trace& trace, Span usual, SlowStep& slow) {
  struct Growth {
    double time = 0;
    const GpuOp* longest = nullptr;
  };
  std::map<Index, Growth> by_kernel;
  const auto add = [&](Span span, double sign) {
    const auto start = [](const GpuOp& op) { return op.span.start; };
    for (auto op = std::ranges::lower_bound(trace.ops, span.start, {}, start);
         op != trace.ops.end() && op->span.start < span.end; ++op) {
      if (trace.context_of(*op).gpu != slow.gpu) continue;
      Growth& growth = by_kernel[op->kind == OpKind::kKernel ? trace.kernel_index_of(*op) : kNone];
      const Time duration = std::min(op->span.end, span.end) - op->span.start;
      growth.time += sign * static_cast<double>(duration);
      if (sign > 0 && (!growth.longest || duration > growth.longest->span.duration()))
        growth.longest = &*op;
    }
  };
  add(slow.span, 1);
  add(usual, -1);
  const auto most =
      std::ranges::max_element(by_kernel, {}, [](const auto& one) { return one.second.time; });
  if (most == by_kernel.end() || most->second.longest == nullptr) return;
  if (most->second.longest->estimated) return;  // any node of its graph may have been slow
  // Work that is spread over many kernels, as an evaluation is, has no one to blame.
  if (most->second.time < static_cast<double>(slow.more_busy) / 3) return;
  slow.kernel = most->first;
  slow.host = user_place(trace, trace.stack_of(*most->second.longest));
}

// Slow code may be spread over many lines. This is the innermost that has half of the extra idle
// time, in itself or in what it calls.
std::optional<HostPlace> slow_code(const Trace& trace, const IdleSlices& slices, Span usual,
                                   const SlowStep& slow) {
  struct Caller {
    std::size_t depth = 0;
    Time time = 0;
  };
  std::map<Index, Time> stacks;
  for (const auto& [span, sign] : {std::pair(slow.span, 1), std::pair(usual, -1)}) {
    for (const IdleSlice& slice : slices.during(slow.gpu, span)) {
      stacks[user_frame(trace, slice.blamed())] +=
          sign * (std::min(slice.span.end, span.end) - std::max(slice.span.start, span.start));
    }
  }
  std::map<HostPlace, Caller> callers;
  for (const auto& [stack, time] : stacks) {
    std::vector<HostPlace> path;
    for (Index at = stack; at != kNone; at = user_frame(trace, trace.frames[at].caller)) {
      HostPlace place = place_of(trace, trace.frames[at]);
      if (std::ranges::count(path, place) == 0) path.push_back(std::move(place));
    }
    for (std::size_t at = 0; at < path.size(); ++at) {
      Caller& caller = callers[path[at]];
      caller = {std::max(caller.depth, path.size() - at), caller.time + time};
    }
  }
  std::erase_if(callers, [&](const auto& one) {
    return one.second.time < (slow.excess - slow.more_busy) / 2;
  });
  const auto innermost_caller =
      std::ranges::max_element(callers, {}, [](const auto& one) { return one.second.depth; });
  return callers.empty() ? std::nullopt : std::optional(innermost_caller->first);
}

}  // namespace

std::vector<SlowStep> slowest_steps(const Trace& trace, const IdleSlices& slices,
                                    const std::vector<Loop>& loops) {
  std::vector<SlowStep> slowest;
  for (const Loop& loop : loops) {
    for (std::size_t number = 0; number < loop.steps.size(); ++number) {
      const Step& step = loop.steps[number];
      if (step.kind != StepKind::kSlow) continue;
      const Time excess = step.own - loop.median;
      const Time more_busy =
          std::clamp<Time>(step.busy - ordinary_step(loop, number).busy, 0, excess);
      slowest.push_back({loop.gpu, loop.process, number, step.span, step.own, excess, more_busy});
    }
  }
  keep_slowest(slowest);
  for (SlowStep& slow : slowest) {
    const Loop& loop = *std::ranges::find_if(
        loops, [&](const Loop& one) { return one.gpu == slow.gpu && one.process == slow.process; });
    // Slow steps may come in a long row.
    const Step& near = ordinary_step(loop, slow.number);
    const Span usual = near.kind == StepKind::kSteady
                           ? near.span
                           : ordinary_step(loop, slow.number, loop.steps.size()).span;
    if (slow.more_busy > slow.excess / 2) {
      blame_work(trace, usual, slow);
      continue;
    }
    const std::optional<MainCause> main = main_cause(trace, slices, slow.gpu, slow.span, usual);
    slow.cause = main ? main->cause : IdleCause::kUnexplained;
    if (!main || main->is_before_frame) continue;
    if (main->cause == IdleCause::kHostCode) slow.host = slow_code(trace, slices, usual, slow);
    if (!slow.host) slow.host = user_place(trace, main->frame);
  }
  return slowest;
}

}  // namespace gprof::analyzer
