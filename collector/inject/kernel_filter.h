// --kernels and --skip-kernels.
#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace gprof::inject {

class KernelFilter {
 public:
  // POSIX extended regular expressions, or empty. Throws std::invalid_argument.
  KernelFilter(const std::string& wanted, const std::string& unwanted);

  // Patterns match anywhere in the demangled or the mangled name.
  [[nodiscard]] bool excludes(const char* mangled_name) const;

 private:
  std::shared_ptr<regex_t> wanted_;
  std::shared_ptr<regex_t> unwanted_;
};

}  // namespace gprof::inject
