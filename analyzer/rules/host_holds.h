// Finds the pieces of host code that hold up a loop's GPU, in most steps or in a few.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "analyzer/rules/line_tally.h"
#include "analyzer/stats/host/idle_slices.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

class RunFacts;

struct Hold {
  const Loop* loop = nullptr;
  IdleCause cause = IdleCause::kHostCode;  // of most of its time
  bool is_before = false;                  // see IdleSlice::is_before_frame
  bool recurs = false;                     // in step after step
  bool is_check = false;                   // mostly: see RunFacts::in_check()
  Time idle = 0;
  // Unless it recurs: the copies that its line makes meanwhile, as for a checkpoint.
  std::set<Index> copies;  // in Trace::ops
  Time copying = 0;
  std::uint64_t steps = 0;  // that it holds up
  LineTally lines;
  Index example = kNone;  // in Trace::ops: the work that ended its longest slice
  std::vector<const IdleSlice*> slices;
  Index after_wait = kNone;  // the stack of a wait, without which the GPU would work meanwhile
};

// In the loop's steady steps. O(slices).
std::vector<Hold> host_holds(const RunFacts& run, const Loop& loop);

// Calls `visit(slices)` for each gap that ends in the loop's steady steps, with its own work.
template <class Visit>
void for_each_gap_of(const Trace& trace, const IdleSlices& idle, const Loop& loop, Visit visit) {
  const std::span<const IdleSlice> all = idle.during(loop.gpu, loop.steady);
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && all[end].next == all[first].next) ++end;
    if (trace.context_of(trace.ops[all[first].next]).process == loop.process)
      visit(all.subspan(first, end - first));
  }
}

}  // namespace gprof::analyzer
