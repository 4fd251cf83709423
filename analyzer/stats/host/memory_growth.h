// Lines whose device memory piles up from step to step.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/stats/host/frame_facts.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

struct MemoryGrowth {
  Index frame = kNone;  // the user's, of one of the blocks
  Index process = 0;
  Index gpu = 0;
  std::uint64_t bytes = 0;  // that it gained in `steps`
  std::uint64_t steps = 0;
  Index example = kNone;  // in Trace::ops: where the last of them begins

  [[nodiscard]] std::uint64_t per_step() const { return bytes / steps; }
};

// Of each line that was still growing at the end of a loop's steady steps. A cache that has filled
// up is not, nor is a tensor that each step replaces by a larger one.
std::vector<MemoryGrowth> memory_growth(const Trace& trace, const FrameFacts& frames,
                                        const Steps& steps);

}  // namespace gprof::analyzer
