// The control flow of one function, read from its machine code. Needs no GPU.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/format/records.h"

namespace gprof::cuda {

class FunctionCode {
 public:
  // It is empty if the module is malformed, lacks the function, or is for an unknown architecture.
  // It points into `cubin`.
  FunctionCode(std::string_view cubin, std::string_view function);

  // In order, with their places and jumps and no counts. The padding at the end is left out.
  [[nodiscard]] std::vector<format::BlockRecord> basic_blocks() const;
  [[nodiscard]] bool is_predicated(std::uint32_t offset) const;

 private:
  std::string_view code_;
  std::uint32_t architecture_ = 0;
};

// The module's functions that are no kernels, and are not compiled into one.
std::vector<std::string> separate_functions(std::string_view cubin);

}  // namespace gprof::cuda
