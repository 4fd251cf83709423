// Each importer has a test for a line that only its kind of file holds, and a function that reads
// such a file from its first line.
#pragma once

#include <string_view>

#include "analyzer/import/table_reader.h"
#include "analyzer/import/trace_builder.h"

namespace gprof::analyzer {

bool is_old_log_line(std::string_view line);
void read_old_log(TableReader& reader, TraceBuilder& builder);

bool is_nvprof_line(std::string_view line);
void read_nvprof(TableReader& reader, TraceBuilder& builder);

}  // namespace gprof::analyzer
