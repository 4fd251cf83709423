#include "collector/launcher/system/kernel_name.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace gprof::launcher {
namespace {

// Takes a list in brackets off the end of `text`, and returns its items.
std::vector<std::string> take_list(std::string_view& text) {
  std::vector<std::string> items;
  std::size_t end = text.size() - 1;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (std::string_view(")>}]").find(text[at]) != std::string_view::npos) ++depth;
    if (std::string_view("(<{[").find(text[at]) != std::string_view::npos) --depth;
    if (depth > 1 || (depth == 1 && text[at] != ',')) continue;
    const std::size_t first = at + (depth == 0 ? 1 : 2);  // a blank follows a comma
    if (first < end) items.emplace(items.begin(), text.substr(first, end - first));
    end = at;
    if (depth == 0) break;
  }
  text = text.substr(0, end);
  return items;
}

}  // namespace

KernelName::KernelName(const std::string& mangled) : whole(mangled) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      mangled.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                                : nullptr,
      &std::free);
  if (demangled) whole = demangled.get();
  // nvcc puts what is static into a namespace of its own, with a hash of the file's name.
  for (std::size_t at = 0, end = 0; (at = whole.find("_INTERNAL_")) != std::string::npos &&
                                    (end = whole.find("::", at)) != std::string::npos;) {
    whole.erase(at, end + 2 - at);
  }
  std::ranges::replace_if(
      whole, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');

  std::string_view rest = whole;
  if (rest.ends_with(')')) parameter_types = take_list(rest);
  if (rest.ends_with('>')) take_list(rest);
  const auto last_other = std::find_if(rest.rbegin(), rest.rend(), [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '_';
  });
  bare.assign(last_other.base(), rest.end());
  if (bare.empty()) bare = "kernel";
}

}  // namespace gprof::launcher
