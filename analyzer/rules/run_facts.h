// What the rules about the run as a whole share. It comes from the trace alone.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/rules/idle_owners.h"
#include "analyzer/stats/call_kinds.h"
#include "analyzer/stats/host/held_memory.h"
#include "analyzer/stats/host/idle_slices.h"
#include "analyzer/stats/run_times.h"
#include "analyzer/stats/steps/steps.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {

// Up to this size a copy costs about the same whatever its bytes.
inline constexpr std::uint64_t kSmallCopyBytes = 64 * 1024;
// A longer gap is the host's own work, and not the cost of issuing the next piece of GPU work.
inline constexpr Time kLongestIssueGap = 200'000;

// What a thread did between its previous launch and this one.
enum class Prelude : std::uint8_t {
  kPlain,
  kNeedlessWait,  // it waited for the GPU with no copy under way, and went straight on
  kAllocation,    // it allocated or freed memory
};

class RunFacts {
 public:
  RunFacts(const Trace& of_trace, const FrameFacts& of_frames, const SpanSet& of_observed,
           const RunTimes& of_times, const Steps& of_steps, const IdleSlices& of_idle,
           const HeldMemory& of_memory);

  [[nodiscard]] CallKind kind_of(const ApiCall& call) const { return idle.calls.kind_of(call); }
  [[nodiscard]] bool has_call(CallKind kind) const;
  [[nodiscard]] Prelude prelude_of(const GpuOp& op) const {
    return op.call == kNone ? Prelude::kPlain : preludes_[op.call];
  }
  // Its prelude must be one. kNone without stacks.
  [[nodiscard]] Index stack_of_needless_wait(const GpuOp& op) const;
  [[nodiscard]] bool has_needless_waits() const { return has_needless_waits_; }

  // Whether the process was in the steady steps of a loop then. If it has no steps, whether it
  // launched one kernel both before and after that time. Set-up is neither.
  [[nodiscard]] bool in_loop(Index process, Time time) const {
    return loops_[process].overlap({time, time + 1}) > 0;
  }

  // Whether the process was then doing what a harness does to check results: see result_checks().
  [[nodiscard]] bool in_check(Index process, Time time) const {
    return !checks_.empty() && checks_[process].overlap({time, time + 1}) > 0;
  }

  // False for start-up, warm-up and autotuning, and for building a model.
  [[nodiscard]] bool is_judged(const GpuOp& op) const {
    if (steps.set_apart(trace, op) != SetApart::kNo) return false;
    const Index stack = building_.empty() ? kNone : trace.stack_of(op);
    return stack == kNone || !building_[stack];
  }
  // Whether the process ended for lack of GPU memory.
  [[nodiscard]] bool ran_out_of_memory(Index process) const {
    return memory.refusal && !memory.refusal->went_on && memory.refusal->process == process;
  }
  // The last line of that function, up to the frame's own, that leads to any CUDA call.
  [[nodiscard]] std::optional<std::uint32_t> last_calling_line(const Frame& frame) const;

  // Nothing if the time is too little to mention, by itself or beside the GPUs' busy time.
  [[nodiscard]] std::optional<Severity> severity_of(Time at_stake) const;
  // Likewise, beside a loop's steady steps, or beside any other work that the fault belongs to.
  [[nodiscard]] std::optional<Severity> severity_in(const Loop& loop, Time at_stake) const;
  [[nodiscard]] std::optional<Severity> severity_beside(Time work, Time at_stake) const;
  // For Finding::may_rise: whether it is enough of the loop's steps or, without one, of all loops'.
  [[nodiscard]] bool may_rise(Time at_stake, const Loop* loop = nullptr) const;

  // The steady steps of one of `loops`, where the few that are held up count as median ones. So one
  // long pause hides no other fault.
  [[nodiscard]] Time usual_time(const Loop& loop) const { return usual_times_.at(&loop); }
  // "1.20 ms a step (14%)", of what every step pays.
  [[nodiscard]] std::string cost_in(const Loop& loop, Time time) const;

  // Calls `visit(op, row, gap)` for each timed op. `gap` is how long its GPU had been idle, up to
  // a call that tracing slows. It is unknown for a GPU's first op, and where the profiler held
  // anything up meanwhile.
  template <class Visit>
  void for_each_op(Visit visit) const {
    std::vector<Time> reached(trace.gpus.size(), kNoTime);
    SpanCursor cursor(observed);
    for (Index row = 0; row < trace.ops.size(); ++row) {
      const GpuOp& op = trace.ops[row];
      if (!is_timed(op)) continue;
      Time& last = reached[trace.context_of(op).gpu];
      Span before{std::min(last, op.span.start), op.span.start};
      if (idle.calls.is_slowed_by_tracing(op.call))
        before.end = std::clamp(trace.calls[op.call].span.start, before.start, before.end);
      const bool known = last != kNoTime && cursor.covers(before);
      last = std::max(last, op.span.end);
      visit(op, row, known ? std::optional(before.duration()) : std::nullopt);
    }
  }

  const Trace& trace;
  const SpanSet& observed;
  const RunTimes& times;
  const Steps& steps;
  const IdleSlices& idle;
  const HeldMemory& memory;
  const FrameFacts& frames;
  std::vector<const Loop*> loops;  // the main ones, and the other phases
  IdleOwners owners;

 private:
  void find_preludes();
  void find_loops();
  void find_calling_lines();

  std::uint32_t kinds_seen_ = 0;   // a bit for each
  std::vector<Prelude> preludes_;  // for each call
  bool has_needless_waits_ = false;
  std::vector<SpanSet> loops_;   // for each process
  std::vector<SpanSet> checks_;  // likewise; none for Python
  std::vector<bool> building_;   // for each frame; empty if none builds a model
  std::map<const Loop*, Time> usual_times_;
  Time looping_ = 0;  // the usual time of all loops or, without any, the GPUs' working time
  std::set<std::tuple<Index, Index, std::uint32_t>> calling_lines_;  // file, function and line
};

// A copy between host and device memory, else null.
const Transfer* host_copy_of(const Trace& trace, const GpuOp& op);

inline bool is_upload(const Transfer& copy) {
  return copy.kind == format::CopyKind::kHtoD || copy.kind == format::CopyKind::kHtoA;
}

}  // namespace gprof::analyzer
