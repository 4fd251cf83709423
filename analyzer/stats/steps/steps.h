// The steps of a program's loops, found from its GPU work alone. docs/metrics.md says how.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

enum class IdleCause : std::uint8_t;

enum class StepKind : std::uint8_t {
  kWarmUp,
  kSteady,
  kSlow,  // one of the steady steps, but much longer than most
};

struct Step {
  Span span;      // from its first GPU work to that of the next; the last ends with its work
  Time own = 0;   // its length, less the profiler's pauses
  Time busy = 0;  // of its GPU
  StepKind kind = StepKind::kSteady;
};

// Of the steady steps, slow ones included.
struct StepFigures {
  std::uint64_t count = 0;
  Time median = 0;
  double busy_share = 0;
  Time shortest = 0;
  Time p10 = 0;
  Time p90 = 0;
  Time longest = 0;
  Time own = 0;  // these two are sums
  Time busy = 0;
  std::uint64_t launches = 0;  // of kernels, in a typical step
  std::uint64_t slow_count = 0;
  Time slow_excess = 0;  // what the slow ones took beyond the median
  // What came before them.
  std::uint64_t warm_up_count = 0;
  Time warm_up = 0;
  Time start_up = 0;  // before the first step
};

// Of one process on one GPU.
struct Loop : StepFigures {
  Index gpu = 0;
  Index process = 0;
  std::vector<Step> steps;  // by start; a very large job's analysis has those of its first ranks
  Span steady;              // from the first steady step to the end of the last
  Index kernel = kNone;     // the one with most time in a typical step
};

struct SlowStep {
  Index gpu = 0;
  Index process = 0;
  std::uint64_t number = 0;  // in its loop, from 0 and with the warm-up
  Span span;
  Time own = 0;
  Time excess = 0;                 // over the median
  Time more_busy = 0;              // the part of that in which the GPU worked
  Index kernel = kNone;            // that took most of `more_busy`, if that is most of the excess
  std::optional<IdleCause> cause;  // else why the GPU was idle for longer
  std::optional<HostPlace> host;   // the user's line behind either
};

// Why GPU work is not judged.
enum class SetApart : std::uint8_t { kNo, kStartUp, kWarmUp, kAutotuning };

// The figures are those of the middle one of `loops`, and only set if there is one.
struct Steps : StepFigures {
  std::vector<Loop> loops;     // the main one of each process and GPU; none if nothing repeats
  std::vector<Loop> phases;    // the other loops, but for those that are set apart
  std::vector<SlowStep> slow;  // the slowest few of `loops`
  // Whether `loops` hold most of the work that is not set apart. If not, the program has phases.
  bool is_most_of_run = false;
  Time autotuning = 0;  // of the kernels that an autotuner tried, on all GPUs

  // For each of Trace::ops; empty if none is. A Summary does not keep it.
  std::vector<SetApart> apart_ops;

  [[nodiscard]] SetApart set_apart(const Trace& trace, const GpuOp& op) const {
    return apart_ops.empty() ? SetApart::kNo : apart_ops[&op - trace.ops.data()];
  }
};

// All but `slow`. `observed` is from observed_time(). O(events).
Steps find_steps(const Trace& trace, const SpanSet& observed);

}  // namespace gprof::analyzer
