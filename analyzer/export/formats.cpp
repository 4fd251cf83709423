#include "analyzer/export/formats.h"

#include <algorithm>
#include <array>

// Declares and yields a format that a file of this folder defines.
#define GPROF_FORMAT(name)          \
  [] {                              \
    extern const ExportFormat name; \
    return name;                    \
  }()

namespace gprof::analyzer {

std::span<const ExportFormat> export_formats() {
  // clang-format off
  static const std::array formats = {
      GPROF_FORMAT(kLegacyCsvFormat),
      GPROF_FORMAT(kLegacyLogFormat),
      GPROF_FORMAT(kNvprofSummaryFormat),
      GPROF_FORMAT(kNvprofTraceFormat),
      GPROF_FORMAT(kNvprofApiFormat),
      GPROF_FORMAT(kNvprofMetricsFormat),
      GPROF_FORMAT(kTidyCsvFormat),
      GPROF_FORMAT(kPerfettoFormat),
  };
  // clang-format on
  return formats;
}

const ExportFormat* find_export_format(std::string_view name) {
  const std::span<const ExportFormat> formats = export_formats();
  const auto found = std::ranges::find(formats, name, &ExportFormat::name);
  return found == formats.end() ? nullptr : &*found;
}

}  // namespace gprof::analyzer
