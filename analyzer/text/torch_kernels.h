// Most of PyTorch's operators run through a few generic kernels, whose names hold a functor.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {

struct TorchKernel {
  std::string operation;            // such as mul, gelu_backward, copy, to_bf16, sum or foreach_add
  std::vector<std::string> traits;  // its type, and whether it is strided, takes a scalar and so on

  [[nodiscard]] bool is_cast() const { return operation.starts_with("to_"); }
};

// Nothing unless it is one of those. `called_by` is Kernel::operation. That depends on the run, so
// it is used only where the functor would mislead.
std::optional<TorchKernel> torch_kernel(const NameParts& parts, std::string_view called_by);

// Of the elements that any of PyTorch's kernels works on, such as bf16; empty if unknown.
std::string torch_type(const NameParts& parts);

}  // namespace gprof::analyzer
