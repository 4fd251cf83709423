#include "analyzer/metrics/run_times.h"

#include <algorithm>

#include "analyzer/metrics/first_launch.h"
#include "analyzer/metrics/statistics.h"

namespace gprof::analyzer {
namespace {

// Takes spans in start order, and returns the part of each that no earlier one covered.
class Frontier {
 public:
  Span advance(Span span) {
    const Time start = std::max(span.start, reached_);
    reached_ = std::max(reached_, span.end);
    return {start, reached_};
  }

 private:
  Time reached_ = 0;
};

SpanSet captured_time(const Trace& trace) {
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
    if (overhead.is_pause()) spans.push_back(overhead.span);
  }
  return SpanSet(std::move(spans));
}

}  // namespace

RunTimes run_times(const Trace& trace) {
  const SpanSet captured = captured_time(trace);
  const SpanSet observed = captured.without(paused_time(trace));

  RunTimes times{.wall = trace.duration, .gpus = std::vector<GpuUse>(trace.gpus.size())};
  Frontier any_gpu;
  std::vector<Frontier> each_gpu(trace.gpus.size());
  Time busy_captured = 0;
  Time busy_observed = 0;
  Time first_work = trace.duration;
  for (const GpuOp& op : trace.ops) {
    const Index gpu = trace.context_of(op).gpu;
    times.gpus[gpu].used = true;
    if (!op.span.valid() || op.instrumented) continue;
    first_work = std::min(first_work, op.span.start);
    times.gpus[gpu].busy += each_gpu[gpu].advance(op.span).duration();
    const Span fresh = any_gpu.advance(op.span);
    times.busy += fresh.duration();
    busy_captured += captured.overlap(fresh);
    busy_observed += observed.overlap(fresh);
  }

  // Work can outlast its window, or run in one process while another is paused. It still counts.
  times.idle = observed.total() - busy_observed;
  times.run = times.busy + times.idle;
  times.not_captured = times.wall - captured.total() - (times.busy - busy_captured);
  times.paused = times.wall - times.run - times.not_captured;
  times.before_first_work = observed.overlap({0, first_work});
  times.busy_share = share_of(times.busy, times.run);
  for (const SpanSet& loading : loading_times(trace)) add_capped(times.loading, loading.total());

  for (Index gpu = 0; gpu < trace.gpus.size(); ++gpu) {
    GpuUse& use = times.gpus[gpu];
    use.busy_share = share_of(use.busy, times.run);
    if (const std::vector<MemoryLevel>& levels = trace.gpus[gpu].memory; !levels.empty()) {
      use.peak_memory_bytes = std::ranges::max(levels, {}, &MemoryLevel::bytes).bytes;
    }
  }
  return times;
}

}  // namespace gprof::analyzer
