// All that an analysis needs of the events of a few processes. It is small, and those of a job's
// processes add up.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/stats/activity.h"
#include "analyzer/stats/host/held_memory.h"
#include "analyzer/stats/host/host_lines.h"
#include "analyzer/stats/host/idle_gaps.h"
#include "analyzer/stats/kinds/work_kind.h"
#include "analyzer/stats/launch_totals.h"
#include "analyzer/stats/process_use.h"
#include "analyzer/stats/ranks/collective_launches.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

struct EventCounts {
  std::uint64_t gpu_ops = 0;
  std::uint64_t timed_gpu_ops = 0;
  std::uint64_t calls = 0;
  std::uint64_t pauses = 0;
};

struct Summary {
  EventCounts counts;
  RunTimes times;  // these two are not averaged yet
  IdleGaps idle;
  LaunchTotals launches;
  Activity activity;
  Steps steps;
  HostLines host;
  HeldMemory memory;
  std::vector<KindTotal> kinds;
  std::vector<ProcessUse> processes;
  std::vector<Participant> participants;
  std::vector<Finding> findings;  // about the run
};

// O(events).
Summary summarize(const Trace& trace);

}  // namespace gprof::analyzer
