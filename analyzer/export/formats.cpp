#include "analyzer/export/formats.h"

#include <algorithm>
#include <array>

namespace gprof::analyzer {
namespace {

constexpr std::array kFormats = {
    ExportFormat{"legacy-csv", ".csv", write_legacy_csv},
};

}  // namespace

std::span<const ExportFormat> export_formats() {
  return kFormats;
}

const ExportFormat* find_export_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &ExportFormat::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace gprof::analyzer
