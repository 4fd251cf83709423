// Makes a trace, and folds finished parts into it. Callers that share a trace take turns.
#pragma once

#include <filesystem>

#include "collector/format/trace_header.h"

namespace gprof::format {

// Makes TRACE a header alone, replacing any file of that name atomically. Throws TraceError.
void create_trace(const std::filesystem::path& trace, const TraceHeader& header);

// Moves every done part into TRACE, atomically. Parts still open stay under TRACE.parts, where
// readers find them. Throws TraceError, and then TRACE and its parts are as they were.
void pack_trace(const std::filesystem::path& trace);

}  // namespace gprof::format
