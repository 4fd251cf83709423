// The rows in which a source file is shown.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct SourceRow {
  std::uint32_t line = 0;  // counting from 1; for a gap, its first
  std::string_view text;
  bool is_gap = false;  // it stands for lines that the trace does not hold

  bool operator==(const SourceRow&) const = default;
};

// In order. In an excerpt, each run of several empty lines is one row. Of Python only single lines
// are stored, so there one empty line is a gap too.
std::vector<SourceRow> list_source(const Source& source);

}  // namespace gprof::analyzer
