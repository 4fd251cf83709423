#include "analyzer/export/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <system_error>

#include "analyzer/report/wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "collector/format/trace_header.h"

namespace gprof::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMagicBytes = 8;
constexpr std::size_t kContextsListed = 8;

// By its first bytes, so that no link or other name for the input gets past, nor one of its parts.
bool is_trace(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return false;
  std::string start(kMagicBytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kMagicBytes);
  return format::encode_header({}).starts_with(start);
}

std::string path_for(std::string_view pattern, const Trace& trace, Index context) {
  const bool known = context != kNone;
  std::string path;
  while (!pattern.empty()) {
    std::size_t length = 2;
    if (pattern.starts_with("%d")) {
      path += std::to_string(known ? context : 0);
    } else if (pattern.starts_with("%p")) {
      path += std::to_string(known ? trace.processes[trace.contexts[context].process].info.pid : 0);
    } else {
      path += pattern.front();
      length = 1;
    }
    pattern.remove_prefix(length);
  }
  return path;
}

[[noreturn]] void fail_to_write(const std::string& path, int cause) {
  throw ExportError(fmt::format("cannot write {}: {}", path,
                                std::generic_category().message(cause != 0 ? cause : EIO)));
}

Caveats write_file(const ExportFormat& format, const ExportInput& input, const std::string& path) {
  if (is_trace(path)) {
    throw ExportError(path +
                      " is a trace, and an export never overwrites one; choose another name");
  }
  std::ofstream file(path, std::ios::binary);
  if (!file) fail_to_write(path, errno);
  Caveats caveats = format.write(input, file);
  if (file) file.close();
  if (!file) {
    const int cause = errno;
    std::error_code ignored;
    if (fs::is_regular_file(fs::symlink_status(path, ignored))) fs::remove(path, ignored);
    fail_to_write(path, cause);
  }
  return caveats;
}

Index busiest_context(const Trace& trace, Caveats& caveats) {
  std::vector<std::uint64_t> rows(trace.contexts.size());
  for (const GpuOp& op : trace.ops) ++rows[trace.streams[op.stream].context];
  const auto busiest = static_cast<Index>(std::ranges::max_element(rows) - rows.begin());
  if (rows.size() == 1) return busiest;
  caveats.push_back(fmt::format(
      "this format holds one context, and the trace has {}; wrote only context {}. Choose with "
      "--context N, or write them all with %d in the name after -o",
      rows.size(), busiest + 1));
  for (Index context = 0; context < std::min(rows.size(), kContextsListed); ++context) {
    caveats.push_back(fmt::format("  context {}: {}, {}", context + 1,
                                  describe_context(trace, context), counted(rows[context], "row")));
  }
  return busiest;
}

std::vector<Index> choose_contexts(const Trace& trace, const ExportOptions& options,
                                   Caveats& caveats) {
  if (options.context) {
    if (*options.context < 1 || *options.context > trace.contexts.size()) {
      throw ExportError(fmt::format("there is no context {}: the trace has {}, numbered from 1",
                                    *options.context, counted(trace.contexts.size(), "context")));
    }
    return {static_cast<Index>(*options.context - 1)};
  }
  if (trace.contexts.empty()) return {kNone};
  if (options.path.find("%d") == std::string::npos) return {busiest_context(trace, caveats)};
  std::vector<Index> all(trace.contexts.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

Caveats export_trace(const Trace& trace, const Analysis& analysis, const ExportFormat& format,
                     const ExportOptions& options, std::ostream& stream) {
  Caveats caveats = alerts(trace, analysis);
  const std::vector<Index> contexts = choose_contexts(trace, options, caveats);
  for (const Index context : contexts) {
    const ExportInput input{trace, analysis, context};
    const std::string path = path_for(options.path, trace, context);
    const Caveats own =
        path.empty() ? format.write(input, stream) : write_file(format, input, path);
    if (contexts.size() > 1) {
      caveats.push_back(fmt::format("wrote {}: context {}, {}", safe_text(path), context + 1,
                                    describe_context(trace, context)));
    }
    caveats.insert(caveats.end(), own.begin(), own.end());
  }
  return caveats;
}

std::string describe_context(const Trace& trace, Index context) {
  const Context& which = trace.contexts[context];
  return fmt::format("{} on {}", trace.processes[which.process].label, trace.gpus[which.gpu].label);
}

}  // namespace gprof::analyzer
