#include "analyzer/stats/run_times.h"

#include <algorithm>

#include "analyzer/stats/first_launch.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// Each has windows of its own, and a GPU seems idle while any that works on it is not recorded.
SpanSet watched_time(const Trace& trace) {
  std::vector<bool> works(trace.processes.size(), trace.contexts.empty());
  for (const Context& context : trace.contexts) works[context.process] = true;
  std::vector<Span> recorded;
  std::vector<Span> missed;
  for (Index at = 0; at < works.size(); ++at) {
    const Process& process = trace.processes[at];
    if (!works[at] || !process.is_watched) continue;
    recorded.insert(recorded.end(), process.captured->spans().begin(),
                    process.captured->spans().end());
    const SpanSet asleep = SpanSet({process.life}).without(*process.captured);
    missed.insert(missed.end(), asleep.spans().begin(), asleep.spans().end());
  }
  return SpanSet(std::move(recorded)).without(SpanSet(std::move(missed)));
}

SpanSet captured_time(const Trace& trace) {
  if (std::ranges::any_of(trace.processes, &Process::is_watched)) return watched_time(trace);
  std::vector<Span> spans;
  bool switched = false;
  for (const Process& process : trace.processes) {
    if (process.captured) {
      switched = true;
      spans.insert(spans.end(), process.captured->spans().begin(), process.captured->spans().end());
    } else if (process.has_device) {
      spans.push_back(process.life);
    }
  }
  if (!switched) spans = {Span{0, trace.duration}};
  return SpanSet(std::move(spans));
}

SpanSet paused_time(const Trace& trace) {
  std::vector<Span> spans;
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.is_profilers()) spans.push_back(overhead.span);
  }
  for (const GpuOp& op : trace.ops) {
    if (op.instrumented) spans.push_back(op.span);
  }
  return SpanSet(std::move(spans));
}

// Finds the launches of one GPU that overlap.
class KernelOverlap {
 public:
  void add(Span span, Index shape, std::vector<Time>& concurrent) {
    const Span fresh = frontier_.advance(span);
    if (const Time shared = span.duration() - fresh.duration(); shared > 0) {
      add_capped(concurrent[shape], shared);
      add_capped(concurrent[latest_], shared);
    }
    if (fresh.duration() > 0) latest_ = shape;
  }

 private:
  Frontier frontier_;
  Index latest_ = 0;  // the shape of the launch that ends last
};

// Takes one GPU's timed work in start order.
class GpuSweep {
 public:
  GpuSweep(const SpanSet& captured, const SpanSet& observed)
      : in_captured_(captured), in_observed_(observed) {}

  void add(const Trace& trace, const GpuOp& op, RunTimes& times) {
    const Span fresh = any_.advance(op.span);
    split_.work = {split_.work.valid() ? split_.work.start : op.span.start, fresh.end};
    split_.busy += fresh.duration();
    busy_captured_ += in_captured_.overlap(fresh);
    busy_observed_ += in_observed_.overlap(fresh);
    if (op.kind == OpKind::kMemset) return;
    in_kernels_and_copies_ += kernels_and_copies_.advance(op.span).duration();
    if (op.kind == OpKind::kCopy) return;
    const Index shape = trace.shape_of(op);
    const Time alone = kernels_.advance(op.span).duration();
    split_.in_kernels += alone;
    add_capped(times.by_kernel[trace.shapes[shape].kernel], alone);
    overlap_.add(trace.work_of(op), shape, times.concurrent);
  }

  [[nodiscard]] TimeSplit split(Time wall, const SpanSet& captured, const SpanSet& observed) const {
    TimeSplit all = split_;
    all.in_copies = in_kernels_and_copies_ - all.in_kernels;
    all.in_memsets = all.busy - in_kernels_and_copies_;
    // Work can outlast its window, or run in one process while another is paused. It still counts.
    all.idle = observed.total() - busy_observed_;
    all.run = all.busy + all.idle;
    all.not_captured = wall - captured.total() - (all.busy - busy_captured_);
    all.paused = wall - all.run - all.not_captured;
    all.before_first_work = observed.overlap({0, all.work.valid() ? all.work.start : wall});
    if (all.work.valid()) {
      all.between_work = observed.overlap(all.work) - busy_observed_;
      all.after_last_work = all.idle - all.before_first_work - all.between_work;
    }
    return all;
  }

 private:
  TimeSplit split_;
  SpanCursor in_captured_;
  SpanCursor in_observed_;
  Frontier any_;
  Frontier kernels_;
  Frontier kernels_and_copies_;
  KernelOverlap overlap_;
  Time busy_captured_ = 0;
  Time busy_observed_ = 0;
  Time in_kernels_and_copies_ = 0;
};

void add_up(TimeSplit& split) {
  split.busy = split.in_kernels + split.in_copies + split.in_memsets;
  split.idle = split.before_first_work + split.between_work + split.after_last_work;
  split.run = split.busy + split.idle;
}

// A file's time runs from its first GPU work to its last: the program's start and end are unknown.
void forget_start_and_end(const RunTimes& times, TimeSplit& split) {
  const Span own = split.work.valid() ? split.work : Span{times.work.end, times.work.end};
  split.before_first_work = own.start - times.work.start;
  split.after_last_work = times.work.end - own.end;
  if (!times.has_idle_times)
    split.before_first_work = split.between_work = split.after_last_work = 0;
  add_up(split);
}

Time mean_of(const RunTimes& times, Time TimeSplit::*part) {
  Time whole = 0;
  Time rest = 0;
  for (const GpuUse& gpu : times.gpus) {
    if (!gpu.used) continue;
    whole += gpu.*part / times.used_gpus;
    rest += gpu.*part % times.used_gpus;
  }
  return whole + rest / times.used_gpus;
}

}  // namespace

void TimeSplit::widen(Time before, Time after) {
  work = work.shifted(before);
  if (has_windows) {
    not_captured += before + after;
    return;
  }
  before_first_work += before;
  (work.valid() ? after_last_work : before_first_work) += after;
  add_up(*this);
}

SpanSet observed_time(const Trace& trace) {
  return captured_time(trace).without(paused_time(trace));
}

RunTimes gpu_times(const Trace& trace, const SpanSet& observed) {
  const SpanSet captured = captured_time(trace);
  RunTimes times{.gpus = std::vector<GpuUse>(trace.gpus.size()),
                 .by_kernel = std::vector<Time>(trace.kernels.size()),
                 .concurrent = std::vector<Time>(trace.shapes.size())};
  const GpuSweep unused(captured, observed);
  std::vector<GpuSweep> sweeps(trace.gpus.size(), unused);
  for (const GpuOp& op : trace.ops) {
    if (is_timed(op)) sweeps[trace.context_of(op).gpu].add(trace, op, times);
  }
  for (const SpanSet& loading : loading_times(trace)) add_capped(times.loading, loading.total());

  const bool has_windows = std::ranges::any_of(
      trace.processes, [](const Process& process) { return process.captured.has_value(); });
  static_cast<TimeSplit&>(times) = unused.split(trace.duration, captured, observed);
  for (Index gpu = 0; gpu < trace.gpus.size(); ++gpu) {
    GpuUse& use = times.gpus[gpu] = {sweeps[gpu].split(trace.duration, captured, observed)};
    use.has_windows = has_windows;
    if (const std::vector<MemoryLevel>& levels = trace.gpus[gpu].memory; !levels.empty()) {
      use.peak_memory_bytes = std::ranges::max(levels, {}, &MemoryLevel::bytes).bytes;
    }
  }
  for (const Context& context : trace.contexts) {
    times.gpus[context.gpu].used = true;
    times.gpus[context.gpu].process = context.process;
  }
  return times;
}

void average_times(const Trace& trace, RunTimes& times) {
  times.wall = trace.duration;
  times.used_gpus = std::ranges::count_if(times.gpus, &GpuUse::used);
  for (const GpuUse& gpu : times.gpus) times.work = times.work.joined(gpu.work);
  if (!trace.has_whole_run()) {
    times.has_idle_times = trace.has_true_starts() && times.work.valid();
    forget_start_and_end(times, times);
    for (GpuUse& gpu : times.gpus) forget_start_and_end(times, gpu);
  }
  if (times.used_gpus > 0) {
    using T = TimeSplit;
    for (const auto part :
         {&T::not_captured, &T::paused, &T::in_kernels, &T::in_copies, &T::in_memsets,
          &T::before_first_work, &T::between_work, &T::after_last_work}) {
      times.*part = mean_of(times, part);
    }
    add_up(times);
    // What rounding took must not look like a pause.
    const Time lost = times.wall - times.run - times.paused - times.not_captured;
    if (trace.has_whole_run()) times.before_first_work += lost;
    add_up(times);
    for (Time& time : times.by_kernel) time /= times.used_gpus;
  }
  if (!times.has_idle_times) return;
  times.busy_share = share_of(times.busy, times.run);
  for (GpuUse& gpu : times.gpus)
    gpu.busy_share = share_of(gpu.busy, gpu.used ? gpu.run : times.run);
}

}  // namespace gprof::analyzer
