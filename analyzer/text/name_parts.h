// Takes a kernel's name apart.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::analyzer {

struct NameParts {
  std::string qualified;
  std::string arguments;           // of the template, with their brackets
  std::vector<std::string> words;  // of the whole name
};

// Of a demangled name, or of one that is still mangled.
NameParts split_name(std::string_view name);

// "GeluCUDAKernel_impl" has Gelu, CUDA, Kernel and impl. They point into `name`.
std::vector<std::string_view> pieces_of(std::string_view name);

std::string in_small_letters(std::string_view text);

bool is_word_letter(char letter);

inline bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace gprof::analyzer
