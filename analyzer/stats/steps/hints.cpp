#include "analyzer/stats/steps/hints.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "analyzer/model/stacks.h"

namespace gprof::analyzer {
namespace {

struct TimingFunction {
  std::string_view name;  // a part of it
  std::string_view file;  // its end
};

// Of Triton, Inductor and cuDNN.
constexpr std::array<TimingFunction, 6> kTimingFunctions = {{{"_bench", "runtime/autotuner.py"},
                                                             {"bench", "/triton_heuristics.py"},
                                                             {"benchmark", "/select_algorithm.py"},
                                                             {"cudnnFind", ""},
                                                             {"time_sorted_plan", ""},
                                                             {"get_plans_from_find", ""}}};

Index common_caller(const Trace& trace, Index one, Index other) {
  while (one != other && one != kNone && other != kNone) {
    Index& deeper = one > other ? one : other;
    deeper = trace.frames[deeper].caller;
  }
  return one == other ? one : kNone;
}

// Whether one line of a module's forward() runs the loop, and another runs the work beside it.
bool is_in_a_module(const Trace& trace, const std::vector<Index>& ops,
                    const loops::FoundLoop& loop) {
  const auto stack_at = [&](loops::Position at) { return trace.stack_of(trace.ops[ops[at]]); };
  Index line = stack_at(loop.typical.begin);
  for (loops::Position at = loop.typical.begin; at < loop.typical.end; ++at)
    line = common_caller(trace, line, stack_at(at));
  const loops::Position first = loop.bounds.front();
  const auto last = std::min<std::size_t>(loop.bounds.back() + loop.typical.size(), ops.size()) - 1;
  const auto is_beside = [&](loops::Position at) {
    const Index common = common_caller(trace, line, stack_at(at));
    return common != line && innermost(trace, common, format::FrameKind::kModule) != kNone;
  };
  for (loops::Position at = first - std::min(first, loop.typical.size()); at <= first; ++at) {
    if (is_beside(at)) return true;
  }
  for (loops::Position at = loop.bounds.back() - 1; at <= last; ++at) {
    if (is_beside(at)) return true;
  }
  return false;
}

bool is_in_a_profiler_step(const Trace& trace, const std::vector<Span>& profiler_steps,
                           const GpuOp& first, const GpuOp& last) {
  if (first.call == kNone || last.call == kNone) return false;
  const Span calls = trace.calls[first.call].span.joined(trace.calls[last.call].span);
  return std::ranges::any_of(profiler_steps, [&](Span step) { return step.joined(calls) == step; });
}

// torch.profiler names them so.
std::vector<Span> profiler_steps_of(const Trace& trace) {
  std::vector<Span> steps;
  for (const Range& range : trace.ranges) {
    if (trace.texts[range.text].starts_with("ProfilerStep")) steps.push_back(range.span);
  }
  return steps;
}

}  // namespace

std::vector<bool> autotuning_frames(const Trace& trace) {
  std::vector<bool> found(trace.frames.size());
  for (Index at = 0; at < found.size(); ++at) {
    const Frame& frame = trace.frames[at];
    const auto is_in = [&](const TimingFunction& function) {
      return trace.texts[frame.file].ends_with(function.file) &&
             trace.texts[frame.function].find(function.name) != std::string::npos;
    };
    found[at] = (frame.caller != kNone && found[frame.caller]) ||
                std::ranges::any_of(kTimingFunctions, is_in);
  }
  return found;
}

loops::Hints hints_for(const Trace& trace, const SpanSet& observed, const std::vector<Index>& ops) {
  return {
      [&](Time start, Time end) {
        return end - start - observed.overlap({start, end});
      },
      [&, steps = profiler_steps_of(trace)](const loops::FoundLoop& loop) -> std::optional<bool> {
        if (is_in_a_module(trace, ops, loop) ||
            is_in_a_profiler_step(trace, steps, trace.ops[ops[loop.bounds.front()]],
                                  trace.ops[ops[loop.bounds.back() - 1]]))
          return true;
        // Where the stacks show modules, they would have shown one around it.
        const Index stack = trace.stack_of(trace.ops[ops[loop.typical.begin]]);
        if (innermost(trace, stack, format::FrameKind::kModule) != kNone) return false;
        return std::nullopt;
      }};
}

}  // namespace gprof::analyzer
