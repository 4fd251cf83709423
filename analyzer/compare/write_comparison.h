// The forms of `gprof-analyze diff` and `check`. The caller checks the stream afterwards.
#pragma once

#include <cstdint>
#include <ostream>

#include "analyzer/compare/comparison.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer::compare {

enum class Form : std::uint8_t { kText, kMarkdown, kJson };

// Everything, side by side.
void write_diff(const Comparison& comparison, Form form, std::ostream& out);

// The verdict and its grounds. The JSON is that of write_diff.
void write_check(const Comparison& comparison, Form form, std::ostream& out);

// What those two say. Each begins with the verdict.
Document diff_document(const Comparison& comparison);
Document check_document(const Comparison& comparison);

// The JSON's one row.
Table comparison_record(const Comparison& comparison);
void write_json_comparison(const Comparison& comparison, std::ostream& out);

// "2 regressions." or "No regression.", and what limits that. Safe text.
std::string verdict_line(const Comparison& comparison);

}  // namespace gprof::analyzer::compare
