// The words for a watched job's windows. All are safe text.
#pragma once

#include <string>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

// What the rest of a report is of. Empty unless the run was watched.
std::string windows_remark(const Trace& trace, const Analysis& analysis);

// How far the steps of the fastest and the slowest window differ; empty if that is not known.
std::string contrast_remark(const History& history);

// "idle at train.py:41"
std::string describe(const WindowChange& change);

// A window's line with most time, and its share. Empty without one.
std::string top_line_of(const WatchedWindow& window);

}  // namespace gprof::analyzer
