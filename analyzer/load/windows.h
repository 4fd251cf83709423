// Joins the files in which another profiler recorded several stretches of one rank.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/load/records/process_records.h"
#include "analyzer/model/coverage.h"

namespace gprof::analyzer {

// As import_records(), with the time between the files as not captured. Files of an earlier run,
// and copies, are left out with a notice. The error of one that can't be read goes to `damaged`.
std::optional<Coverage> import_windows(const std::vector<std::filesystem::path>& files,
                                       const RecordSink& sink, const ReadProgress& progress,
                                       std::vector<std::string>& damaged);

}  // namespace gprof::analyzer
