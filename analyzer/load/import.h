// Opens other profilers' files. docs/formats.md says what is read from each.
#pragma once

#include <filesystem>
#include <optional>

#include "analyzer/load/records/process_records.h"
#include "analyzer/model/coverage.h"

namespace gprof::analyzer {

// Tells the kinds apart by content, and writes each of the file's processes as a part, counting
// from 1. Throws format::TraceError, with the cause, for what it can't read.
std::optional<Coverage> import_records(const std::filesystem::path& path, const RecordSink& sink,
                                       const ReadProgress& progress);

// The rank that a file states near its start, to put a folder's files in order without reading
// them.
std::optional<int> stated_rank(const std::filesystem::path& path);

}  // namespace gprof::analyzer
