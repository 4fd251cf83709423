// After the program: adds the names of its native frames, and the lines of its source, to the
// trace.
#pragma once

#include "collector/inject/settings.h"
#include "collector/launcher/measure/measure_options.h"
#include "collector/launcher/symbols/recorded_stacks.h"

namespace gprof::launcher {

// Writes one finished part for each process that has frames. `run_start` is in nanoseconds since
// the epoch. Call it in a process of its own: a damaged binary could crash libdw.
void write_host_names(const std::map<format::PartId, RecordedStacks>& parts,
                      const inject::Settings& settings, SourceExtent extent,
                      std::uint64_t run_start);

// For where that did not finish.
format::Notice unnamed_code();

}  // namespace gprof::launcher
