// Exports a trace to files or to a stream, one output for each context.
#pragma once

#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>

#include "analyzer/export/formats.h"

namespace gprof::analyzer {

// The message names the cause, for the user.
class ExportError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ExportOptions {
  // Empty for the stream. %d stands for the context's number less one, as in the old profiler, and
  // asks for every context; %p stands for its process id.
  std::string path;
  // Counting from 1. By default, the context with most GPU work.
  std::optional<std::size_t> context;
};

// Never overwrites a trace, and leaves no half-written file. Throws ExportError.
Caveats export_trace(const Trace& trace, const Analysis& analysis, const ExportFormat& format,
                     const ExportOptions& options, std::ostream& stream);

// "rank 0: app (pid 12) on GPU 0 (NVIDIA H200)"
std::string describe_context(const Trace& trace, Index context);

}  // namespace gprof::analyzer
