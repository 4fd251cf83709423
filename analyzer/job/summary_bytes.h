// A group's summary as bytes, to pass between processes. It is no file format: it follows the
// structs of this build.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/job/job_source.h"

namespace gprof::analyzer {

std::string to_bytes(GroupSummary summary);
// Throws format::TraceError if they are too few or too many.
GroupSummary summary_from_bytes(std::string_view bytes);

}  // namespace gprof::analyzer
