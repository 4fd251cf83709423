// The forms of `gprof-analyze diff` and `check`. The caller checks the stream afterwards.
#pragma once

#include <cstdint>
#include <ostream>

#include "analyzer/compare/comparison.h"

namespace gprof::analyzer::compare {

enum class Form : std::uint8_t { kText, kMarkdown, kJson };

// Everything, side by side.
void write_diff(const Comparison& comparison, Form form, std::ostream& out);

// The verdict and its grounds. The JSON is that of write_diff.
void write_check(const Comparison& comparison, Form form, std::ostream& out);

void write_json_comparison(const Comparison& comparison, std::ostream& out);

// "2 regressions." or "No regression.", and what limits that. Safe text.
std::string verdict_line(const Comparison& comparison);

}  // namespace gprof::analyzer::compare
