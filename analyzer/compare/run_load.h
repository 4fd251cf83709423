// What a run did with its GPUs apart from single kernels, split by what sets its pace.
#pragma once

#include <limits>
#include <map>
#include <optional>

#include "analyzer/analysis.h"
#include "analyzer/model/renumbering.h"

namespace gprof::analyzer::compare {

// Some stretches of time, in nanoseconds.
struct Stretches {
  double total = 0;
  double squares = 0;
  double longest = 0;

  void add(Time stretch);
  void add(const Stretches& others, double times);
};

// The copies in one direction, of which either all or none go at the pace of the host.
using CopyClass = std::pair<format::CopyKind, bool>;

struct CopyLoad {
  Stretches time;
  double count = 0;
  double bytes = 0;
  // What they would have saved had they not shared the link: half of their time beside other
  // copies.
  double sharing = 0;

  void add(const CopyLoad& others, double times);
  // In bytes, with each copy's start counted as some more.
  [[nodiscard]] double work(bool knows_bytes = true) const;
};

using CopyLoads = std::map<CopyClass, CopyLoad>;

// From the first GPU work to the last, without the profiler's pauses. Busy and idle times are means
// over the groups of processes, each of which is busy while any of its GPUs is.
struct WorkSpan {
  double busy = 0;
  double busy_by_gpu = 0;  // summed over the GPUs
  double overlapped = 0;   // how much longer their work would take in series
  double memsets = 0;
  double groups = 0;  // with timed work
  // The part of `busy` in which collectives ran and nothing computed. Mostly that is waiting. Each
  // rank's first is apart, since that is where their starts meet.
  Stretches collectives;
  double first_collectives = 0;
  // Idle time, without `loading` and `allocating`. A few gaps often hold most of it, and vary most.
  Stretches longest_gaps;
  Stretches other_gaps;
  double loading = 0;  // idle while code was compiled or loaded
  std::uint64_t loads = 0;
  double allocating = 0;  // idle while memory was allocated, pinned or freed
  std::uint64_t allocations = 0;

  [[nodiscard]] double idle() const { return longest_gaps.total + other_gaps.total + allocating; }
};

constexpr Span kWholeRun{kNoTime, std::numeric_limits<Time>::max()};

// Gathers these from a job's groups of processes, in O(events).
class RunLoad {
 public:
  RunLoad(const Trace& job, const Analysis& analysis) : job_(job), analysis_(analysis) {}

  // Only work that began within `part`, on the group's time axis, is counted.
  void add(const Trace& group, const Renumbering& places, Time shift, Span part = kWholeRun);

  // The median time of a launch call, which tells how fast the host was.
  [[nodiscard]] std::optional<Time> typical_launch_call() const { return launch_calls_.median(); }
  // What they all took beyond that.
  [[nodiscard]] double launch_calls_excess() const {
    return static_cast<double>(launch_calls_.total()) -
           static_cast<double>(launch_calls_.count()) *
               static_cast<double>(launch_calls_.median().value_or(0));
  }
  [[nodiscard]] const CopyLoads& copies() const { return copies_; }
  // Nothing if the trace does not tell when its work ran.
  [[nodiscard]] std::optional<WorkSpan> work_span() const;

 private:
  void add_launch_calls(const Trace& group);
  void add_copies(const Trace& group, Span part);
  void add_work(const Trace& group, const Renumbering& places, Time shift, Span part);

  const Trace& job_;
  const Analysis& analysis_;
  Distribution launch_calls_;
  CopyLoads copies_;
  WorkSpan span_;  // summed over the groups
  double timed_ = 0;
  // Each group's own, summed over the GPUs. Groups that share a GPU count twice in both.
  double busy_in_part_ = 0;
  double busy_in_all_ = 0;
};

}  // namespace gprof::analyzer::compare
