// Finds the entry points of the toolkit's libraries in a binary that they were linked into.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gprof::launcher {

// A name alone is no evidence, since programs call their own functions cufftForward and the like.
// It counts only in a binary that also defines the function by which that library is set up.
class LinkedLibraries {
 public:
  // For each function that the binary defines.
  void note(std::string_view function);

  // The archive that is entered by this function, such as libcufft_static.a, or nothing.
  [[nodiscard]] std::string archive_of(std::string_view function, bool has_lines) const;

 private:
  std::uint32_t linked_ = 0;  // a bit for each known library
};

}  // namespace gprof::launcher
