// The kernels that are not to be measured: by --kernels and --skip-kernels, and by their kind.
#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>

namespace gprof::inject {

// NCCL's kernels can't run without those of the other ranks.
inline bool is_collective(std::string_view mangled_name) {
  return mangled_name.find("ncclKernel") != std::string_view::npos ||
         mangled_name.find("ncclDevKernel") != std::string_view::npos;
}

class KernelFilter {
 public:
  // POSIX extended regular expressions, or empty. Throws std::invalid_argument.
  KernelFilter(const std::string& wanted, const std::string& unwanted);
  // With an empty pattern, it excludes all.
  static KernelFilter only(const std::string& wanted) {
    return {wanted, wanted.empty() ? "^" : ""};
  }

  // Patterns match anywhere in the demangled or the mangled name.
  [[nodiscard]] bool excludes(const char* mangled_name) const;

 private:
  std::shared_ptr<regex_t> wanted_;
  std::shared_ptr<regex_t> unwanted_;
};

}  // namespace gprof::inject
