#pragma once

#include <regex.h>

#include <span>
#include <string>
#include <string_view>

namespace gprof::format {

// POSIX extended expressions, each matched from the start of a folder's or a file's name. Not
// std::regex, which overflows the stack on long paths.
//
// It is never freed, because the program's threads may still ask while it exits.
class PathPatterns {
 public:
  explicit PathPatterns(std::span<const char* const> patterns) {
    std::string any;
    for (const char* pattern : patterns) any.append(any.empty() ? "" : "|").append(pattern);
    ::regcomp(&regex_, ("(^|/)(" + any + ")").c_str(), REG_EXTENDED | REG_NOSUB);
  }
  PathPatterns(const PathPatterns&) = delete;
  PathPatterns& operator=(const PathPatterns&) = delete;

  [[nodiscard]] bool matches(std::string_view path) const {
    return ::regexec(&regex_, std::string(path).c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t regex_{};
};

}  // namespace gprof::format
