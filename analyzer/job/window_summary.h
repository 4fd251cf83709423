// Summarises one window of one process, for gprof-collect --mode watch.
#pragma once

#include <filesystem>
#include <vector>

#include "collector/format/window_records.h"

namespace gprof::analyzer {

// `parts` are the files of the process, then of the window, then of its samples and names. It
// leaves out what the WindowInfo has. Throws format::TraceError.
format::WindowSummary summarize_window(const std::vector<std::filesystem::path>& parts);

}  // namespace gprof::analyzer
