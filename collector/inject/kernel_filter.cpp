#include "collector/inject/kernel_filter.h"

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace gprof::inject {
namespace {

// Not std::regex, which overflows the stack on names of 10 KB.
std::shared_ptr<regex_t> compile(const std::string& pattern) {
  if (pattern.empty()) return nullptr;
  auto regex = std::make_unique<regex_t>();
  if (const int error = ::regcomp(regex.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    ::regerror(error, regex.get(), cause.data(), cause.size());
    throw std::invalid_argument("'" + pattern + "' is not a regular expression: " + cause.data());
  }
  return {regex.release(), [](regex_t* compiled) {
            ::regfree(compiled);
            delete compiled;
          }};
}

}  // namespace

KernelFilter::KernelFilter(const std::string& wanted, const std::string& unwanted)
    : wanted_(compile(wanted)), unwanted_(compile(unwanted)) {}

bool KernelFilter::excludes(const char* mangled_name) const {
  if (!wanted_ && !unwanted_) return false;
  const bool is_mangled = std::string_view(mangled_name).starts_with("_Z");
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      is_mangled ? abi::__cxa_demangle(mangled_name, nullptr, nullptr, nullptr) : nullptr,
      &std::free);
  const auto matches = [&](const regex_t& regex) {
    return ::regexec(&regex, mangled_name, 0, nullptr, 0) == 0 ||
           (demangled && ::regexec(&regex, demangled.get(), 0, nullptr, 0) == 0);
  };
  return (wanted_ && !matches(*wanted_)) || (unwanted_ && matches(*unwanted_));
}

}  // namespace gprof::inject
