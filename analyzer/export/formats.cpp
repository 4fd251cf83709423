#include "analyzer/export/formats.h"

#include <fmt/format.h>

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
      GPROF_FORMAT(kNvprofMetricsFormat), GPROF_FORMAT(kNvprofEventsFormat),
      GPROF_FORMAT(kTidyCsvFormat),
      GPROF_FORMAT(kPerfettoFormat),
      GPROF_FORMAT(kFoldedFormat),
  };
  // clang-format on
  return formats;
}

const ExportFormat& export_format(std::string_view name) {
  std::string names;
  for (const ExportFormat& format : export_formats()) {
    if (format.name == name) return format;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", format.name);
  }
  throw ExportError(fmt::format("there is no format '{}'; choose from: {}", name, names));
}

}  // namespace gprof::analyzer
