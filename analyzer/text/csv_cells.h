// The program's text inside CSV: it breaks no row, and no spreadsheet takes it for a formula.
#pragma once

#include <string>
#include <string_view>

namespace gprof::analyzer {

// Safe text in quotes. An apostrophe goes before a leading =, +, - or @.
std::string csv_cell(std::string_view bytes);

// For text on a line that is no row, which a spreadsheet splits all the same.
std::string csv_remark(std::string_view bytes);

// Takes csv_cell()'s leading apostrophe off a cell that was read.
std::string_view without_formula_guard(std::string_view cell);

}  // namespace gprof::analyzer
