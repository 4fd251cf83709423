// The words for a line of the host's code. All are safe text.
#pragma once

#include <optional>
#include <string>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// "train.py:41", or "solve() in app" where the binary has no line information.
std::string place_in_words(const HostPlace& place, bool whole_path = false);

// A line of source without its indentation, if the trace holds it.
std::optional<std::string> quote_of(const Source& source, std::uint32_t line);
std::optional<std::string> quote_of(const Trace& trace, const HostPlace& place);

}  // namespace gprof::analyzer
