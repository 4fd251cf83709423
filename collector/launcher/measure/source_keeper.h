// Decides which source goes into the trace, and whether it is what was compiled.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "collector/cubin/line_table.h"
#include "collector/format/metadata.h"
#include "collector/launcher/measure/device_functions.h"
#include "collector/launcher/measure/measure_options.h"

namespace gprof::launcher {

// Times are in nanoseconds since the epoch.
struct CodeOrigin {
  bool is_assembled_at_run_time = false;  // by the driver, NVRTC or Triton
  std::uint64_t program_time = 0;         // when the executable was written; 0 if unknown
  std::uint64_t run_start = 0;
};

// Whether that module was not assembled by nvcc, as far as it tells.
bool is_assembled_at_run_time(std::string_view cubin);

// For one part of a trace.
class SourceKeeper {
 public:
  // `part` is the part's file, which is made no more readable than the sources in it.
  SourceKeeper(SourceExtent extent, std::filesystem::path trace, std::filesystem::path part)
      : extent_(extent), trace_(std::move(trace)), part_(std::move(part)) {}

  // What the part still needs to show these lines, which have instructions. Its `path` is not set.
  std::optional<format::SourceFile> keep(const cubin::CompiledFile& compiled,
                                         const std::set<std::uint32_t>& lines,
                                         const CodeOrigin& origin);

  // The same for lines of host code, each by itself and with its secrets redacted.
  [[nodiscard]] format::SourceFile keep_host_lines(const std::string& path,
                                                   const std::set<std::uint32_t>& lines,
                                                   const CodeOrigin& origin) const;

 private:
  struct Known {
    std::string text;
    std::string problem;
    bool is_withheld = false;
    std::uint64_t modified = 0;
    std::uint64_t replaced = 0;  // which can't be set back, as the other can
    std::vector<std::string_view> lines;
    std::vector<LineRange> functions;
    std::set<std::uint32_t> stored;

    void withhold(std::string reason);
    [[nodiscard]] std::uint64_t version() const { return (modified + text.size()) | 1; }
  };

  void read(const std::string& path, Known& file) const;
  void protect(const std::string& path, Known& file) const;
  static void check(const cubin::CompiledFile& compiled, const std::set<std::uint32_t>& lines,
                    const CodeOrigin& origin, Known& file);
  static std::string take_excerpt(const std::set<std::uint32_t>& lines, bool is_python,
                                  Known& file);

  SourceExtent extent_;
  std::filesystem::path trace_;
  std::filesystem::path part_;
  std::map<std::string, Known> files_;
};

}  // namespace gprof::launcher
