#include "analyzer/stats/host/place_wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

std::string place_in_words(const HostPlace& place, bool whole_path) {
  constexpr std::size_t kFunctionWidth = 40;
  std::string_view path = place.file;
  if (!whole_path) path.remove_prefix(path.rfind('/') + 1);
  if (place.line != 0) return fmt::format("{}:{}", safe_text(path), place.line);
  if (place.function.empty()) return safe_text(path);
  const std::string name = place.function.substr(0, place.function.rfind('('));
  return fmt::format("{}() in {}", elide_middle(safe_text(name), kFunctionWidth), safe_text(path));
}

std::optional<std::string> quote_of(const Source& source, std::uint32_t line) {
  const auto stored = source.line(line);
  if (!stored) return std::nullopt;
  std::string text(*stored);
  std::ranges::replace(text, '\t', ' ');
  text.erase(text.find_last_not_of(" \r") + 1);
  text.erase(0, text.find_first_not_of(' '));
  return safe_text(text);
}

// A file may be there several times, as excerpts. One that may have changed is not quoted.
std::optional<std::string> quote_of(const Trace& trace, const HostPlace& place) {
  for (const Source& source : trace.sources) {
    if (place.line == 0 || source.path != place.file || !source.problem.empty()) continue;
    if (auto quote = quote_of(source, place.line); quote && !quote->empty()) return quote;
  }
  return std::nullopt;
}

}  // namespace gprof::analyzer
