#include "analyzer/stats/addresses/shared_array.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>

namespace gprof::analyzer {
namespace {

constexpr auto kElementSizes = std::to_array<std::pair<std::string_view, std::uint32_t>>({
    {"char", 1},     {"uint8_t", 1},  {"int8_t", 1},        {"short", 2},  {"half", 2},
    {"__half", 2},   {"uint16_t", 2}, {"__nv_bfloat16", 2}, {"float", 4},  {"int", 4},
    {"uint32_t", 4}, {"half2", 4},    {"__half2", 4},       {"double", 8}, {"long", 8},
    {"uint64_t", 8}, {"float2", 8},   {"float4", 16},       {"int4", 16},  {"uint4", 16},
});

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Calls `visit(word, rest)` for each name or number.
template <class Visit>
void for_each_word(std::string_view code, Visit visit) {
  while (!code.empty()) {
    const std::size_t length = std::ranges::find_if_not(code, is_in_name) - code.begin();
    if (length > 0) visit(code.substr(0, length), code.substr(length));
    code.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

// Of `[4][160]`, 160.
std::uint32_t last_of_several_sizes(std::string_view rest) {
  const std::size_t last = rest.rfind("][");
  if (last == std::string_view::npos) return 0;
  std::uint32_t size = 0;
  const char* end = rest.data() + rest.size();
  const char* after = std::from_chars(rest.data() + last + 2, end, size).ptr;
  return after != end && *after == ']' && size <= UINT16_MAX ? size : 0;
}

}  // namespace

std::optional<SharedArray> shared_array_at(const std::vector<Source>& sources,
                                           const Location& location) {
  const std::string_view line = text_at(sources, location);
  if (line.empty()) return std::nullopt;
  const std::string_view text = sources[location.source].text;
  const std::string_view above = text.substr(0, line.data() + line.size() - text.data());

  std::map<std::string_view, SharedArray> declared;
  const std::size_t kernel = above.rfind("__global__");
  for (std::size_t at = above.find("__shared__", kernel == std::string_view::npos ? 0 : kernel);
       at != std::string_view::npos; at = above.find("__shared__", at + 1)) {
    std::uint32_t bytes = 0;
    const std::string_view declaration = above.substr(at, above.find_first_of(";\n", at) - at);
    for_each_word(declaration, [&](std::string_view word, std::string_view rest) {
      for (const auto& [type, size] : kElementSizes) {
        if (word == type && bytes == 0) bytes = size;
      }
      if (!rest.starts_with('[')) return;
      rest = rest.substr(0, rest.find(','));
      declared[word] = {std::string(word), bytes, last_of_several_sizes(rest),
                        rest.find("][") != std::string_view::npos};
    });
  }

  std::map<std::string_view, SharedArray> used;
  for_each_word(line.substr(0, line.find("//")), [&](std::string_view word, std::string_view) {
    if (const auto found = declared.find(word); found != declared.end()) used.insert(*found);
  });
  return used.size() == 1 ? std::optional(used.begin()->second) : std::nullopt;
}

}  // namespace gprof::analyzer
