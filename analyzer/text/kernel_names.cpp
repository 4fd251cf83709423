#include "analyzer/text/kernel_names.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)::";
constexpr std::size_t kHintRounds = 3;
constexpr std::size_t kNarrowestBase = 20;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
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

struct NameParts {
  std::string qualified;
  std::string arguments;           // of the template, with their brackets
  std::vector<std::string> words;  // of the whole name
};

// The C++ runtime refuses mangled names of over 1,024 bytes, but their identifiers are legible.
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
      parts.words.emplace_back(rest.substr(2, end - 2));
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

NameParts split(std::string_view name) {
  if (name.starts_with("_Z")) return split_mangled(name);
  NameParts parts;
  std::string& text = parts.qualified;
  while (!name.empty()) {
    const std::size_t anonymous = name.find(kAnonymous);
    text += name.substr(0, anonymous);
    if (anonymous == std::string_view::npos) break;
    name.remove_prefix(anonymous + kAnonymous.size());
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

std::string without_scopes(std::string_view text) {
  std::string plain;
  for (std::size_t position = 0; position < text.size(); ++position) {
    if (text.substr(position, 2) == "::" && !plain.empty() && is_word_letter(plain.back())) {
      while (!plain.empty() && is_word_letter(plain.back())) plain.pop_back();
      ++position;
    } else if (text.substr(position, 2) != " >") {
      plain += text[position];
    }
  }
  return plain;
}

struct Draft {
  NameParts parts;
  std::string hints;  // words that tell it from its namesakes

  [[nodiscard]] std::string label() const {
    const std::string base = safe_text(without_scopes(parts.qualified));
    if (hints.empty()) {
      std::string whole = base + safe_text(without_scopes(parts.arguments));
      if (display_width(whole) <= kLabelWidth) return whole;
      if (parts.arguments.empty()) return elide_middle(base, kLabelWidth);
    }
    const std::size_t base_width = std::min(display_width(base), kNarrowestBase);
    const std::string inside =
        hints.empty() ? "..." : elide_middle(safe_text(hints), kLabelWidth - base_width - 2);
    return fmt::format("{}{}{}{}", elide_middle(base, kLabelWidth - display_width(inside) - 2),
                       hints.empty() ? '<' : '[', inside, hints.empty() ? '>' : ']');
  }
};

// Gives each namesake the word that fewest of the others have, preferring names to numbers.
void add_hints(const std::vector<Draft*>& namesakes) {
  std::map<std::string_view, std::size_t> holders;
  for (const Draft* draft : namesakes) {
    const std::set<std::string_view> words(draft->parts.words.begin(), draft->parts.words.end());
    for (const std::string_view word : words) ++holders[word];
  }
  const auto rank = [&](const std::string& word) {
    const std::size_t count = holders[word];
    return std::tuple(count == namesakes.size(), word.empty() || is_digit(word.front()), count);
  };
  for (Draft* draft : namesakes) {
    const auto best = std::ranges::min_element(draft->parts.words, {}, rank);
    if (best == draft->parts.words.end() || std::get<0>(rank(*best))) continue;
    draft->hints += fmt::format("{}{}", draft->hints.empty() ? "" : ",", *best);
  }
}

}  // namespace

std::string demangle(const std::string& mangled) {
  // Without the prefix, a kernel called "f" would come back as "float".
  if (!mangled.starts_with("_Z") || mangled.find('\0') != std::string::npos) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return plain ? plain.get() : mangled;
}

std::string qualified_name(std::string_view name) {
  return split(name).qualified;
}

std::vector<std::string> short_labels(const std::vector<std::string>& names) {
  std::vector<Draft> drafts;
  drafts.reserve(names.size());
  for (const std::string& name : names) drafts.push_back({split(name)});
  for (std::size_t round = 0; round < kHintRounds; ++round) {
    std::map<std::string, std::vector<Draft*>> by_label;
    for (Draft& draft : drafts) by_label[draft.label()].push_back(&draft);
    for (const auto& [label, namesakes] : by_label) {
      if (namesakes.size() > 1) add_hints(namesakes);
    }
  }

  std::vector<std::string> labels;
  std::map<std::string, std::size_t> uses;
  for (const Draft& draft : drafts) {
    const std::string wanted = draft.label();
    std::string label = wanted;
    while (!uses.try_emplace(label, 1).second) {
      const std::string number = fmt::format(" #{}", ++uses[wanted]);
      label = elide_middle(wanted, kLabelWidth - number.size()) + number;
    }
    labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace gprof::analyzer
