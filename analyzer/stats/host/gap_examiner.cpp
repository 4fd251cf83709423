#include "analyzer/stats/host/gap_examiner.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostExaminedGaps = 10'000;
constexpr std::size_t kMostExaminedGpus = 64;  // of processes that are read together
constexpr auto kTimedCauses = static_cast<std::size_t>(IdleCause::kHostRange);

// Sums, for each gap, what the host did during it.
class GapExaminer {
 public:
  // `gaps` are of one GPU, in time order.
  GapExaminer(const Trace& trace, const SpanSet& observed, std::vector<IdleGap>& gaps)
      : trace_(trace),
        observed_(observed),
        gaps_(gaps),
        spent_(gaps.size()),
        feeds_(trace.processes.size(), true) {
    // A process that works only with other GPUs is not what this one waits for.
    for (const Context& context : trace.contexts) feeds_[context.process] = false;
    for (const Context& context : trace.contexts) {
      if (context.gpu == gaps.front().gpu) feeds_[context.process] = true;
    }
  }

  void examine(const CallCauses& causes) {
    for (Index row = 0; row < trace_.calls.size(); ++row) {
      const ApiCall& call = trace_.calls[row];
      if (!feeds(call.thread)) continue;
      if (const auto cause = causes.of(trace_, row)) add(call.span, *cause);
    }
    for (const Overhead& overhead : trace_.overheads) {
      if (overhead.is_loading() && feeds(overhead.thread)) add(overhead.span, IdleCause::kLoading);
    }
    add_unified_memory();
    for (std::size_t gap = 0; gap < gaps_.size(); ++gap) choose_cause(gaps_[gap], spent_[gap]);
    for (const ApiCall& call : trace_.calls) {
      if (causes.kind_of(call) != CallKind::kOther) continue;
      if (IdleGap* gap = explain(call.span, call.thread, IdleCause::kOtherCall))
        gap->call_name = call.name;
    }
    for (Index range = 0; range < trace_.ranges.size(); ++range) {
      const Range& own = trace_.ranges[range];
      if (IdleGap* gap = explain(own.span, own.thread, IdleCause::kHostRange))
        gap->range = name_at(range);
    }
  }

 private:
  using Spent = std::array<Time, kTimedCauses>;

  [[nodiscard]] bool feeds(Index thread) const { return feeds_[trace_.threads[thread].process]; }

  [[nodiscard]] std::optional<RangeName> name_at(Index range) const {
    if (range == kNone) return std::nullopt;
    return RangeName{trace_.ranges[range].domain, trace_.ranges[range].text};
  }

  std::size_t first_ending_after(Time time) {
    return seeker_.count_until(gaps_, time, [](const IdleGap& gap) { return gap.span.end; });
  }

  Time idle_during(Span span, const IdleGap& gap) {
    return observed_.overlap(
        {std::max(span.start, gap.span.start), std::min(span.end, gap.span.end)});
  }

  void add(Span span, IdleCause cause) {
    if (!span.valid()) return;
    // A call that spans whole pieces of GPU work is waiting for them, and holds nothing up.
    const std::size_t first = first_ending_after(span.start);
    for (std::size_t gap = first; gap < std::min(first + 2, gaps_.size()); ++gap) {
      if (gaps_[gap].span.start >= span.end) break;
      add_capped(spent_[gap][static_cast<std::size_t>(cause)], idle_during(span, gaps_[gap]));
    }
  }

  // A host fault is recorded as an instant, and handling it lasts until the next event.
  void add_unified_memory() {
    std::vector<Span> spans;
    for (const UnifiedMemoryEvent& event : trace_.unified_memory) {
      if (event.span.valid() && feeds_[event.process]) spans.push_back(event.span);
    }
    std::ranges::sort(spans, {}, &Span::start);
    Frontier frontier;
    for (Span span : spans) {
      if (span.start - frontier.reached() <= kFaultHandling) span.start = frontier.reached();
      add(frontier.advance(span), IdleCause::kUnifiedMemory);
    }
  }

  void choose_cause(IdleGap& gap, Spent& spent) const {
    // Lazy loading lies inside launch calls, and a wait is the cause only where nothing else is.
    for (const IdleCause cause : {IdleCause::kLaunchCall, IdleCause::kGraphTracing}) {
      Time& launching = spent[static_cast<std::size_t>(cause)];
      launching -= std::min(launching, spent[static_cast<std::size_t>(IdleCause::kLoading)]);
    }
    const Time waiting = std::exchange(spent[static_cast<std::size_t>(IdleCause::kWaitCall)], 0);
    const auto most = std::ranges::max_element(spent);
    const Time half = gap.idle - gap.idle / 2;
    if (*most >= half || waiting >= half) {
      gap.cause =
          *most >= half ? static_cast<IdleCause>(most - spent.begin()) : IdleCause::kWaitCall;
      gap.explained = std::min(gap.idle, *most >= half ? *most : waiting);
    }
    const Index call = trace_.ops[trace_.find(gap.next)].call;
    if (call != kNone) gap.range = name_at(trace_.range_of(trace_.calls[call]));
  }

  // A range or a call names the host's work if it and the gap are each at least half of the other.
  IdleGap* explain(Span span, Index thread, IdleCause cause) {
    if (span.duration() < kShortestExaminedGap / 2 || !feeds(thread)) return nullptr;
    const std::size_t found = first_ending_after(span.start + span.duration() / 2);
    if (found == gaps_.size() || gaps_[found].span.start >= span.end) return nullptr;
    IdleGap& gap = gaps_[found];
    if (gap.cause != IdleCause::kUnexplained && gap.cause != cause) return nullptr;
    const Time shared = idle_during(span, gap);
    if (shared < gap.idle / 2 || shared < observed_.overlap(span) / 2) return nullptr;
    gap.cause = cause;  // inner ranges come later, and win
    gap.explained = shared;
    return &gap;
  }

  const Trace& trace_;
  SpanCursor observed_;
  std::vector<IdleGap>& gaps_;
  std::vector<Spent> spent_;
  std::vector<bool> feeds_;  // by process
  Seeker seeker_;
};

IdleGap gap_before(const Trace& trace, Index next, Span span, Time idle) {
  const GpuOp& op = trace.ops[next];
  return {.span = span,
          .idle = idle,
          .gpu = trace.context_of(op).gpu,
          .next = trace.place_of(next),
          .next_kind = op.kind,
          .next_kernel = op.kind == OpKind::kKernel ? trace.kernel_index_of(op) : kNone};
}

void keep_longest(std::vector<IdleGap>& gaps) {
  if (gaps.size() <= kMostExaminedGaps) return;
  std::ranges::nth_element(gaps, gaps.begin() + kMostExaminedGaps, std::greater(), &IdleGap::idle);
  gaps.resize(kMostExaminedGaps);
}

}  // namespace

std::vector<GpuSlices> examine_gaps(const Trace& trace, const CallCauses& causes,
                                    const SpanSet& observed) {
  std::vector<GpuSlices> gpus(trace.gpus.size());
  std::vector<SpanCursor> cursors(gpus.size(), SpanCursor(observed));
  for_each_inner_gap(trace, [&](Index gpu, Span span, Index next) {
    GpuSlices& own = gpus[gpu];
    const Time idle = cursors[gpu].overlap(span);
    if (idle > 0) ++own.gaps;
    if (idle < kShortestExaminedGap) return;
    own.longest.push_back(gap_before(trace, next, span, idle));
    if (own.longest.size() == 2 * kMostExaminedGaps) keep_longest(own.longest);
  });

  std::size_t examined = 0;
  for (GpuSlices& gpu : gpus) {
    std::vector<IdleGap>& gaps = gpu.longest;
    if (examined == kMostExaminedGpus) gaps.clear();
    if (gaps.empty()) continue;
    keep_longest(gaps);
    std::ranges::sort(gaps, {}, [](const IdleGap& gap) { return gap.span.start; });
    GapExaminer(trace, observed, gaps).examine(causes);
    ++examined;
  }
  return gpus;
}

}  // namespace gprof::analyzer
