// cuBLAS, cuDNN and CUTLASS spell out in a kernel's name how it multiplies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {

struct MatrixKernel {
  std::string_view operation;  // such as gemm, conv_wgrad or attention
  std::string_view type;       // of its inputs, such as bf16; empty if unknown
  std::uint32_t type_bytes = 0;
  bool uses_tensor_cores = true;
  std::uint32_t alignment = 0;  // in elements, if that is less than the 16 bytes of a whole load
  std::vector<std::string> settings;  // its tile, its layout and the like

  [[nodiscard]] bool is_gemm() const { return operation == "gemm"; }
  // For a label: first what may tell of a fault.
  [[nodiscard]] std::vector<std::string> traits() const;
};

// CUTLASS launches everything through one template, whose argument is the real name. For any other
// kernel this is its qualified name. It points into `parts`.
std::string_view tuned_name(const NameParts& parts);

// Nothing unless it is a tiled product. The name must be a library's.
std::optional<MatrixKernel> matrix_kernel(const NameParts& parts);

}  // namespace gprof::analyzer
