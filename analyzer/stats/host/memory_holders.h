// Works out a HeldMemory.
#pragma once

#include <vector>

#include "analyzer/stats/host/frame_facts.h"
#include "analyzer/stats/host/held_memory.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

// Each figure of a line is of the process and GPU where it is greatest. O(events).
HeldMemory held_memory(const Trace& trace, const FrameFacts& frames, const Steps& steps);

// Likewise over a job's ranks. The refusal's process and GPU must be the job's already.
void add_held_memory(HeldMemory& sum, HeldMemory more);

// Says that memory ran out, and who held it.
format::Notice out_of_memory_notice(const Trace& trace, const MemoryRefusal& refusal,
                                    const std::vector<MemoryLine>& lines);

}  // namespace gprof::analyzer
