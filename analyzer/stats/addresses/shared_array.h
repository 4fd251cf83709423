// Reads from the source how the array that a line uses was declared.
#pragma once

#include <optional>
#include <string>

#include "analyzer/stats/source_counts.h"

namespace gprof::analyzer {

struct SharedArray {
  std::string name;                 // safe to show
  std::uint32_t element_bytes = 0;  // 0 unless its type is a built-in one
  std::uint32_t row_elements = 0;   // 0 unless it has rows, and their length is a plain number
  bool has_rows = false;
};

// Nothing unless the line names exactly one array that is declared __shared__ above it.
std::optional<SharedArray> shared_array_at(const std::vector<Source>& sources,
                                           const Location& location);

}  // namespace gprof::analyzer
