// The forms of `gprof-analyze diff` and `check`. The caller checks the stream afterwards.
#pragma once

#include <cstdint>
#include <map>
#include <ostream>

#include "analyzer/compare/comparison.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer::compare {

enum class Form : std::uint8_t { kText, kMarkdown, kJson };

// Everything, side by side.
void write_diff(const Comparison& comparison, Form form, std::ostream& out);

// The verdict and its grounds. The JSON is that of write_diff.
void write_check(const Comparison& comparison, Form form, std::ostream& out);

// What those two say, with what a form that has colours and pictures needs beside it.
struct ComparisonWords {
  Document document;        // it begins with the verdict
  std::size_t opening = 0;  // how many of its blocks come before those about each kernel
  // By the position of a block, and of a row if that is a table.
  std::map<std::pair<std::size_t, std::size_t>, Outcome> outcomes;
};
ComparisonWords diff_words(const Comparison& comparison);
ComparisonWords check_words(const Comparison& comparison);

// The JSON's one row.
Table comparison_record(const Comparison& comparison);
void write_json_comparison(const Comparison& comparison, std::ostream& out);

// "2 regressions." or "No regression.", and what limits that. Safe text.
std::string verdict_line(const Comparison& comparison);

}  // namespace gprof::analyzer::compare
