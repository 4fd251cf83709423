// The file in which a user lists the findings and changes that are not to fail a check.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer::compare {

// One line: WHAT [KERNEL] [| SOURCE]
struct AcceptedEntry {
  std::size_t line = 0;
  std::string what;    // a rule, or the id of a Figure
  std::string kernel;  // a pattern; empty for any
  std::string source;  // a part of the source line; empty for any

  // `kernel` is null for what is about the whole run.
  [[nodiscard]] bool covers(std::string_view id, const Kernel* names, std::string_view quote) const;
};

// These throw CompareError, which names the file and the line.
std::vector<AcceptedEntry> read_accepted(const std::filesystem::path& path);
std::vector<AcceptedEntry> parse_accepted(std::string_view text, std::string_view file_name);

// A line for that file, as safe text.
std::string line_to_accept(std::string_view id, const Kernel* names);

std::string without_blanks(std::string_view text);

}  // namespace gprof::analyzer::compare
