// Opens the logs and tables of other profilers. docs/formats.md says what is read from each.
#pragma once

#include <filesystem>

#include "analyzer/load/records/process_records.h"
#include "analyzer/model/coverage.h"
#include "analyzer/model/stated.h"

namespace gprof::analyzer {

// As import_records(), for a file of text, which has one process. Throws format::TraceError, with
// the line and the cause, for what it can't read.
Coverage import_text(const std::filesystem::path& path, const RecordSink& sink,
                     const ReadProgress& progress, Stated& stated);

}  // namespace gprof::analyzer
