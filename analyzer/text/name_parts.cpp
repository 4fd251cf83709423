#include "analyzer/text/name_parts.h"

#include <fmt/format.h>

#include <charconv>

namespace gprof::analyzer {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)::";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_small(char letter) {
  return letter >= 'a' && letter <= 'z';
}

bool is_capital(char letter) {
  return letter >= 'A' && letter <= 'Z';
}

// Takes a mangled identifier, such as "6kernel", off the front. Empty if there is none.
std::string_view take_identifier(std::string_view& text) {
  std::size_t length = 0;
  const char* digits_end = std::from_chars(text.data(), text.data() + text.size(), length).ptr;
  const std::string_view rest = text.substr(digits_end - text.data());
  if (length == 0 || length > rest.size()) return {};
  text = rest.substr(length);
  return rest.substr(0, length);
}

// The demangler refuses mangled names of over 1,024 bytes, but their identifiers are legible.
NameParts split_mangled(std::string_view name) {
  NameParts parts;
  std::string_view rest = name.substr(std::min(name.find_first_not_of("NL", 2), name.size()));
  for (std::string_view scope; !(scope = take_identifier(rest)).empty();) {
    if (scope.starts_with("_GLOBAL__N")) continue;
    parts.qualified += fmt::format("{}{}", parts.qualified.empty() ? "" : "::", scope);
    parts.words.emplace_back(scope);
    if (!name.starts_with("_ZN")) break;
  }
  if (parts.qualified.empty()) return {std::string(name)};
  if (rest.starts_with('I')) parts.arguments = "<...>";
  while (!rest.empty()) {
    if (rest.starts_with("Li") && rest.size() > 2) {  // an integer argument
      const std::size_t end = std::min(rest.find('E'), rest.size());
      if (end > 2) parts.words.emplace_back(rest.substr(2, end - 2));
      rest.remove_prefix(end);
    } else if (const std::string_view word = take_identifier(rest); !word.empty()) {
      parts.words.emplace_back(word);
    } else {
      rest.remove_prefix(1);
    }
  }
  return parts;
}

// Takes a balanced bracket off the end. Empty if there is none.
std::string take_bracket(std::string& text, char open, char close) {
  if (!text.ends_with(close)) return {};
  int depth = 0;
  for (std::size_t position = text.size() - 1; position > 0; --position) {
    depth += text[position] == close ? 1 : text[position] == open ? -1 : 0;
    if (depth == 0) {
      std::string bracket = text.substr(position);
      text.resize(position);
      return bracket;
    }
  }
  return {};
}

}  // namespace

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || is_small(letter) || is_capital(letter);
}

std::string in_small_letters(std::string_view text) {
  std::string small(text);
  for (char& letter : small) {
    if (is_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return small;
}

std::vector<std::string_view> pieces_of(std::string_view name) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    const bool gap = at == name.size() || name[at] == '_';
    const bool hump = !gap && at > start && is_capital(name[at]) &&
                      (is_small(name[at - 1]) || (at + 1 < name.size() && is_small(name[at + 1])));
    if (!gap && !hump) continue;
    if (at > start) pieces.push_back(name.substr(start, at - start));
    start = gap ? at + 1 : at;
  }
  return pieces;
}

NameParts split_name(std::string_view name) {
  if (name.starts_with("_Z")) return split_mangled(name);
  NameParts parts;
  std::string& text = parts.qualified;
  while (!name.empty()) {
    const std::size_t anonymous = name.find(kAnonymous);
    text += name.substr(0, anonymous);
    if (anonymous == std::string_view::npos) break;
    name.remove_prefix(anonymous + kAnonymous.size());
  }
  // Numba keeps a kernel's compiler options in such tags.
  for (std::size_t tag = 0; (tag = text.find("[abi:", tag)) != std::string::npos;) {
    text.erase(tag, std::min(text.find(']', tag), text.size() - 1) - tag + 1);
  }
  for (auto letter = text.begin(); letter != text.end();) {
    const auto start = std::find_if(letter, text.end(), is_word_letter);
    letter = std::find_if_not(start, text.end(), is_word_letter);
    if (start != letter) parts.words.emplace_back(start, letter);
  }
  const bool is_function = !take_bracket(text, '(', ')').empty();
  parts.arguments = take_bracket(text, '<', '>');
  // Only a template's name includes its return type.
  const std::size_t blank = text.rfind(' ');
  if (is_function && !parts.arguments.empty() && blank != std::string::npos) {
    text.erase(0, blank + 1);
  }
  return parts;
}

}  // namespace gprof::analyzer
