// The export formats. Each streams its output; the caller checks the stream afterwards.
#pragma once

#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

struct ExportInput {
  const Trace& trace;
  const Analysis& analysis;
  Index context = kNone;  // in Trace::contexts; kNone only if there is none
};

// What the output can't say for itself, such as rows left out. Safe text, for the user.
using Caveats = std::vector<std::string>;

struct ExportFormat {
  std::string_view name;
  std::string_view extension;
  Caveats (*write)(const ExportInput&, std::ostream&);
};

std::span<const ExportFormat> export_formats();
const ExportFormat* find_export_format(std::string_view name);  // null if there is none

Caveats write_legacy_csv(const ExportInput& input, std::ostream& out);

}  // namespace gprof::analyzer
