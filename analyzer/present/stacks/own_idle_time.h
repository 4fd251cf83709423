// Idle time as the analysis counts it, in a trace that holds the events of several ranks: the
// profiler's pauses in one rank take nothing from the idle time of another's GPU.
#pragma once

#include <vector>

#include "analyzer/stats/host/idle_slices.h"

namespace gprof::analyzer {

struct OwnIdleTime {
  std::vector<SpanSet> observed;  // these two are for each of Trace::gpus
  std::vector<std::vector<IdleSlice>> slices;
};

// It may leave out the slices of gaps under `shortest_gap`, which saves their memory. O(events).
OwnIdleTime own_idle_time(const Trace& trace, Time shortest_gap = 0);

}  // namespace gprof::analyzer
