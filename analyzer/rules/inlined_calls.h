// Which call an inlined instruction belongs to.
#pragma once

#include <vector>

#include "analyzer/stats/source_counts.h"

namespace gprof::analyzer {

// As InstructionRecord::inlined_at, for an access to memory. Where the compiler interleaves two
// calls of one line, its table gives a whole stretch to the first. The machine code can mend that.
Index call_of(const Trace& trace, const SourceSample& sample,
              const format::InstructionRecord& access);

// The calls that the instruction at `location` came through, innermost first.
std::vector<Location> calls_around(const Trace& trace, const SourceSample& sample,
                                   const Location& location);

}  // namespace gprof::analyzer
