// Exports a trace to files or to a stream.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "analyzer/export/formats.h"

namespace gprof::analyzer {

// Never overwrites a trace or the imported file, and replaces a file only with a whole one. Throws
// ExportError.
Caveats export_trace(const Trace& trace, const Analysis& analysis, const ExportFormat& format,
                     const ExportOptions& options, std::ostream& stream);

// The files that export_trace would write, with the patterns in their name filled in.
std::vector<std::string> export_paths(const Trace& trace, const ExportFormat& format,
                                      const ExportOptions& options);

}  // namespace gprof::analyzer
