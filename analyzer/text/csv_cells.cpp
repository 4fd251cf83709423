#include "analyzer/text/csv_cells.h"

#include <algorithm>

#include "analyzer/text/plain_lines.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

bool begins_a_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \"");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

// Guards the text's start, and whatever follows a separator.
std::string guard_formulas(std::string_view text, std::string_view separators) {
  std::string guarded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool begins_cell = at == 0 || separators.find(text[at - 1]) != std::string_view::npos;
    if (begins_cell && begins_a_formula(text.substr(at))) guarded += '\'';
    guarded += text[at];
  }
  return guarded;
}

}  // namespace

std::string csv_cell(std::string_view bytes) {
  std::string cell = "\"";
  // Where the list separator is a semicolon, a spreadsheet splits there even inside our quotes.
  for (const char letter : guard_formulas(trimmed(safe_text(bytes)), ";")) {
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

std::string csv_remark(std::string_view bytes) {
  std::string text = safe_text(bytes);
  std::ranges::replace(text, '"', '\'');
  text.erase(text.find_last_not_of(" ,;") + 1);
  return guard_formulas(trimmed(text), ",;");
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && begins_a_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace gprof::analyzer
