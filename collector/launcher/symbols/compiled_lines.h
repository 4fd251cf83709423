// From a line of a file that torch.compile generated, to the model's lines behind it.
#pragma once

#include "collector/launcher/symbols/binaries.h"

namespace gprof::launcher {

// Adds those files as binaries whose addresses are lines. A line that can't be shown to be right
// gets no symbols, which leaves its kernel at the compiled function's own line.
void name_compiled_lines(const std::map<format::PartId, RecordedStacks>& parts,
                         std::uint64_t run_start, NamedBinaries& binaries);

}  // namespace gprof::launcher
