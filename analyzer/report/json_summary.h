// The JSON report, cut down to a few KB. docs/report.md lists its keys.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "analyzer/analysis.h"
#include "analyzer/present/table.h"

namespace gprof::analyzer {

// One line of a kernel's code or the host's.
struct ChosenLine {
  std::string file;  // its whole path, or the last parts of that
  std::uint32_t number = 0;

  // From "FILE:LINE". Throws std::invalid_argument.
  static ChosenLine parse(std::string_view text);
  [[nodiscard]] bool is(std::string_view path, std::uint32_t line) const;
};

struct SummaryFocus {
  std::size_t most = 3;  // rows of each list
  std::optional<ChosenLine> line;
  bool has_chosen_kernels = false;  // so host lines that launch none of them are left out
};

// Throws std::invalid_argument if the analysis has nothing about the line.
void write_json_summary(const Trace& trace, Analysis analysis, const SummaryFocus& focus,
                        std::ostream& out);

ColumnList json_summary_columns();

}  // namespace gprof::analyzer
