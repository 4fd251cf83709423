#include "analyzer/stats/steps/steps.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "analyzer/model/cursors.h"
#include "analyzer/stats/steps/hints.h"
#include "analyzer/stats/steps/sequences.h"
#include "analyzer/stats/steps/step_sums.h"
#include "collector/loops/cut.h"
#include "collector/loops/nesting.h"
#include "collector/loops/outline.h"

namespace gprof::analyzer {
namespace {

// A brief step is often held up for less, by the operating system.
constexpr Time kLeastExcessOfASlowStep = 500'000;

// How long one GPU worked, and how long it was watched idling, until times that only grow.
class GpuClock {
 public:
  GpuClock(const Trace& trace, const SpanSet& observed, Index gpu)
      : trace_(trace), observed_(observed), gpu_(gpu) {}

  Step step(Span span) {
    advance(span.start);
    const Time busy = busy_;
    const Time idle = idle_;
    advance(span.end);
    return {span, busy_ - busy + idle_ - idle, busy_ - busy};
  }

 private:
  void advance(Time until) {
    for (; next_ < trace_.ops.size() && trace_.ops[next_].span.start < until; ++next_) {
      const GpuOp& op = trace_.ops[next_];
      if (!op.span.valid() || op.instrumented || trace_.context_of(op).gpu != gpu_) continue;
      pass(op.span.start);
      reached_ = std::max(reached_, op.span.end);
    }
    pass(until);
  }

  void pass(Time until) {
    if (until <= now_) return;
    const Time worked_until = std::clamp(reached_, now_, until);
    busy_ += worked_until - now_;
    if (worked_until < until) idle_ += observed_.overlap({worked_until, until});
    now_ = until;
  }

  const Trace& trace_;
  SpanCursor observed_;
  Index gpu_;
  std::size_t next_ = 0;
  Time now_ = 0;
  Time reached_ = 0;
  Time busy_ = 0;
  Time idle_ = 0;
};

Time ranked(std::vector<Time>& values, std::size_t rank) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

class StepFinder {
 public:
  StepFinder(const Trace& trace, const SpanSet& observed, const OpSequence& own)
      : trace_(trace),
        observed_(observed),
        own_(own),
        sequence_(launch_sequence(trace, own.ops)),
        outline_(loops::outline_of(sequence_, hints_for(trace, observed, own.ops))) {}

  void add_loops(Steps& steps) {
    GpuClock clock(trace_, observed_, own_.gpu);
    for (std::size_t nth = 0; nth < outline_.loops.size(); ++nth) {
      Loop loop = loop_of(outline_.loops[nth], clock);
      // Turns that overtake each other, as those of several threads do, have no time of their own.
      if (loop.p10 <= 0) continue;
      if (nth == outline_.main && is_within_unseen_steps(outline_.loops[nth], loop)) forget_main();
      (nth == outline_.main ? steps.loops : steps.phases).push_back(std::move(loop));
    }
  }

  [[nodiscard]] bool main_is_most() const { return outline_.main_is_most; }

  void add_apart(Steps& steps) const {
    static_assert(static_cast<int>(SetApart::kAutotuning) ==
                  static_cast<int>(loops::Purpose::kAutotuning));
    for (std::size_t at = 0; at < own_.ops.size(); ++at) {
      const auto why = static_cast<SetApart>(outline_.purposes[at]);
      if (why == SetApart::kNo) continue;
      steps.apart_ops.resize(trace_.ops.size());
      steps.apart_ops[own_.ops[at]] = why;
      if (why == SetApart::kAutotuning)
        add_capped(steps.autotuning, trace_.ops[own_.ops[at]].span.duration());
    }
  }

 private:
  Loop loop_of(const loops::TimedLoop& found, GpuClock& clock) const {
    Loop loop{.gpu = own_.gpu,
              .process = own_.process,
              .steady = {found.times[found.warm_up], found.times.back()},
              .kernel = main_kernel(found.typical)};
    loop.count = found.steps() - found.warm_up;
    loop.launches = loops::contents_of(sequence_, found.typical).kernels;
    loop.warm_up_count = found.warm_up;
    loop.start_up = observed_.overlap({0, found.times.front()});
    loop.steps.reserve(found.steps());
    for (std::size_t nth = 0; nth < found.steps(); ++nth) {
      Step& step = loop.steps.emplace_back(clock.step({found.times[nth], found.times[nth + 1]}));
      if (nth < found.warm_up) step.kind = StepKind::kWarmUp;
      (nth < found.warm_up ? loop.warm_up : loop.own) += step.own;
      if (nth >= found.warm_up) loop.busy += step.busy;
    }
    set_lengths(found, loop);
    for (Step& step : loop.steps) {
      if (is_seam(step)) step.span.end = end_of_window(step.span.start);
    }
    return loop;
  }

  // The last step lacks the gap that would have followed it, so it is left out of these.
  void set_lengths(const loops::TimedLoop& found, Loop& loop) const {
    std::vector<Time> lengths;
    std::vector<Time> busy;
    for (std::size_t nth = found.warm_up; nth + 1 < loop.steps.size(); ++nth) {
      if (is_seam(loop.steps[nth])) continue;
      lengths.push_back(loop.steps[nth].own);
      busy.push_back(loop.steps[nth].busy);
    }
    if (lengths.empty()) return;
    const std::size_t last = lengths.size() - 1;
    loop.median = std::midpoint(ranked(lengths, last / 2), ranked(lengths, (last + 1) / 2));
    loop.p10 = ranked(lengths, last / 10);
    loop.p90 = ranked(lengths, last - last / 10);
    loop.shortest = std::ranges::min(lengths);
    loop.longest =
        std::max(std::ranges::max(lengths), is_seam(loop.steps.back()) ? 0 : loop.steps.back().own);
    loop.busy_share = static_cast<double>(loop.busy - loop.steps.back().busy) /
                      static_cast<double>(std::max<Time>(loop.own - loop.steps.back().own, 1));

    const Time ordinary = loops::longest_ordinary(lengths);
    const Time usual_busy = ranked(busy, last / 2);
    for (loops::Position nth = found.warm_up; nth < loop.steps.size(); ++nth) {
      Step& step = loop.steps[nth];
      const Time excess = step.own - loop.median;
      if (step.own <= ordinary || excess < kLeastExcessOfASlowStep || is_seam(step)) continue;
      if (step.busy - usual_busy > excess / 2 && is_of_another_size(found, nth)) continue;
      step.kind = StepKind::kSlow;
      ++loop.slow_count;
      loop.slow_excess += excess;
    }
  }

  // A part of a run that is too brief for its steps shows only the loops within those. Such a loop
  // soon gives way to other work, and its turns leave most of the recording unaccounted for.
  [[nodiscard]] bool is_within_unseen_steps(const loops::TimedLoop& found, const Loop& loop) const {
    const Process& process = trace_.processes[own_.process];
    if (!process.captured || process.captured->spans().empty()) return false;
    const std::vector<Span>& parts = process.captured->spans();
    const std::uint64_t most_in_a_row =
        loops::may_be_a_layer(loops::contents_of(sequence_, found.typical)) ? loops::kMostLayers
                                                                            : 0;
    if (loop.count > 2 && loop.count > most_in_a_row * (loop.slow_count + parts.size()))
      return false;
    const bool has_start_up = process.is_watched || parts.front().start <= process.life.start;
    const Span work{has_start_up ? loop.steady.start : sequence_.launches.front().start,
                    std::max(loop.steady.end, sequence_.launches.back().start)};
    return loop.median < observed_.overlap(work) / 2 / std::ssize(loop.steps);
  }

  // What came before it is then no start-up or warm-up, but the rest of the step.
  void forget_main() {
    outline_.main.reset();
    outline_.main_is_most = false;
    for (loops::Purpose& purpose : outline_.purposes) {
      if (purpose != loops::Purpose::kAutotuning) purpose = loops::Purpose::kWork;
    }
  }

  // The end of one window and the start of the next, which are one step only on average.
  [[nodiscard]] bool is_seam(const Step& step) const {
    const Process& process = trace_.processes[own_.process];
    return process.is_watched && process.captured->overlap(step.span) < step.span.duration();
  }

  [[nodiscard]] Time end_of_window(Time time) const {
    const std::vector<Span>& windows = trace_.processes[own_.process].captured->spans();
    const auto own = std::ranges::lower_bound(windows, time, {}, &Span::end);
    return own != windows.end() && own->start <= time ? own->end : time;
  }

  // Whether it does a typical step's work in other shapes, as with a larger batch.
  [[nodiscard]] bool is_of_another_size(const loops::TimedLoop& found, loops::Position nth) const {
    if (found.step(nth).size() != found.typical.size()) return false;
    const loops::Contents own = loops::contents_of(sequence_, found.step(nth));
    const loops::Contents typical = loops::contents_of(sequence_, found.typical);
    return own.kernels == typical.kernels && own.forms != typical.forms;
  }

  [[nodiscard]] Index main_kernel(loops::Stretch stretch) const {
    std::map<Index, Time> times;
    for (loops::Position at = stretch.begin; at < stretch.end; ++at) {
      const GpuOp& op = trace_.ops[own_.ops[at]];
      if (op.kind == OpKind::kKernel)
        add_capped(times[trace_.kernel_index_of(op)], op.span.duration());
    }
    const auto most =
        std::ranges::max_element(times, {}, [](const auto& one) { return one.second; });
    return most == times.end() ? kNone : most->first;
  }

  const Trace& trace_;
  const SpanSet& observed_;
  const OpSequence& own_;
  loops::Sequence sequence_;
  loops::Outline outline_;
};

}  // namespace

Steps find_steps(const Trace& trace, const SpanSet& observed) {
  Steps steps;
  if (trace.is_untimed() || !trace.has_true_starts() || trace.has_only_totals()) return steps;
  for (const OpSequence& sequence : op_sequences(trace)) {
    StepFinder finder(trace, observed, sequence);
    finder.add_loops(steps);
    finder.add_apart(steps);
    steps.is_most_of_run |= finder.main_is_most();
  }
  steps.is_most_of_run &= !steps.loops.empty();
  combine_loops(steps);
  return steps;
}

}  // namespace gprof::analyzer
