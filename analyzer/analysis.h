// Every number and judgement that is shown about a trace. Views only lay these out.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/rules/finding.h"
#include "analyzer/stats/activity.h"
#include "analyzer/stats/history.h"
#include "analyzer/stats/host/idle_gaps.h"
#include "analyzer/stats/kernel_stats.h"
#include "analyzer/stats/not_measured.h"
#include "analyzer/stats/process_use.h"
#include "analyzer/stats/ranks/collectives.h"
#include "analyzer/stats/run_times.h"
#include "analyzer/summary.h"

namespace gprof::analyzer {

// Indices in it are into the Trace that it was made from, but never into its tables of events:
// a job's are not loaded.
struct Analysis {
  // The trace's own, and why there is no GPU work if there is none. Show them before all else.
  std::vector<format::Notice> notices;
  EventCounts counts;
  RunTimes times;
  std::vector<ProcessUse> processes;  // one for each of Trace::processes
  std::vector<KernelStats> kernels;   // most time first
  std::optional<Time> kernel_time;    // without `waiting_time`
  Time waiting_time = 0;
  Activity activity;
  IdleGaps idle;
  Steps steps;
  HostLines host;
  HeldMemory memory;
  std::vector<KindTotal> kinds;  // most time first
  Collectives collectives;
  History history;
  std::vector<Finding> findings;  // warnings first, then by the time at stake
  std::vector<NotMeasured> not_measured;

  // One for each of Trace::shapes.
  std::vector<std::optional<Time>> shape_medians;
  // One for each of Trace::kernels: its worst finding.
  std::vector<std::optional<Severity>> kernel_flags;
};

// Of a trace whose events are all loaded. It moves no times: analyze_job() aligns the clocks.
// O(events).
Analysis analyze(const Trace& trace);
// This reads no events. The summary's participants have gone into `collectives`.
Analysis analyze(const Trace& trace, Summary summary, Collectives collectives);

// The worst finding about the kernel that `op` ran; nothing for other GPU work. O(1).
std::optional<Severity> flag_of(const Trace& trace, const Analysis& analysis, const GpuOp& op);

// Why a shape lacks `what`. Safe text; empty if no reason is recorded.
std::string why_not_measured(const Analysis& analysis, Index shape, Missing what);

}  // namespace gprof::analyzer
