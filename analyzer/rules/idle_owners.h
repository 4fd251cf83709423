// Shares a loop's idle time out among the faults that cause it, so that one fault is not also
// reported by its symptoms.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/rules/graph_misses.h"
#include "analyzer/rules/host_holds.h"

namespace gprof::analyzer {

// A line of Python whose waits leave the GPU with nothing queued.
struct Drain {
  const Loop* loop = nullptr;  // null for the waits outside all loops
  Index stack = kNone;
  std::uint64_t waits = 0;
  Time waited = 0;
  // What the GPU then lost while the host caught up: of no other fault, and of a Hold as well.
  Time idle = 0;
  Time shared = 0;
  Index example = kNone;  // in Trace::ops
};

struct IdleOwners {
  std::vector<GraphMiss> misses;
  std::vector<Hold> holds;
  std::vector<Drain> drains;
  std::vector<bool> owned_gaps;  // for each of Trace::ops; empty without stacks or samples

  // Whether the gap before that op is the fault of one of those.
  [[nodiscard]] bool owns_gap(Index op) const { return !owned_gaps.empty() && owned_gaps[op]; }
};

// O(events).
IdleOwners idle_owners(const RunFacts& run);

}  // namespace gprof::analyzer
