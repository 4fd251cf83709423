// Each GPU's idle time between its first work and its last, cut up by what the host did meanwhile.
// docs/metrics.md says how.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyzer/stats/host/call_causes.h"

namespace gprof::analyzer {

class FrameFacts;

struct IdleSlice {
  Span span;             // all of it is idle and observed
  Index next = kNone;    // in Trace::ops: the work that ended its gap
  Index thread = kNone;  // the one that the GPU waited for, if any
  Index frame = kNone;   // that thread's stack; for kQueued, the stack of `next`
  Index worker = kNone;  // the hottest stack of the threads that it waited for in turn
  IdleCause cause = IdleCause::kUnexplained;
  // The code ran for long and was not seen: `frame` is only that of the call after it.
  bool is_before_frame = false;

  // Whether the program's host code kept the GPU waiting.
  [[nodiscard]] bool is_hosts() const {
    return cause != IdleCause::kQueued && cause != IdleCause::kGraphTracing;
  }
  // The stack to charge the time to, or kNone.
  [[nodiscard]] Index blamed() const { return is_before_frame || !is_hosts() ? kNone : frame; }
};

struct GpuSlices {
  // By start. They sum to the GPU's between_work if `is_whole`, and else cover only `longest`.
  std::vector<IdleSlice> slices;
  bool is_whole = false;         // its processes have stacks or samples
  std::vector<IdleGap> longest;  // by start, each with the cause that calls and ranges give it
  std::uint64_t gaps = 0;        // of any length
};

struct IdleSlices {
  std::vector<GpuSlices> gpus;  // one for each of Trace::gpus
  CallCauses calls;

  // Those that overlap `span`; the first and the last may reach outside it. O(log n).
  [[nodiscard]] std::span<const IdleSlice> during(Index gpu, Span span) const;
};

// `observed` is from observed_time(). There are no slices if the trace has no true starts.
// O(events).
IdleSlices idle_slices(const Trace& trace, const FrameFacts& frames, const SpanSet& observed);

struct MainCause {
  IdleCause cause = IdleCause::kUnexplained;
  Time time = 0;         // that has this cause
  Index frame = kNone;   // the user's frame with most of that time, if any
  Index worker = kNone;  // likewise, of the threads that it waited for
  bool is_before_frame = false;
};

// The cause of most of a GPU's idle time in `span`; nothing if it has no slice there. With `usual`,
// such as an ordinary step beside a slow one, only what each cause and line takes beyond its time
// there counts. O(slices in the spans).
std::optional<MainCause> main_cause(const Trace& trace, const IdleSlices& slices, Index gpu,
                                    Span span, Span usual = {});

}  // namespace gprof::analyzer
