// Reads from a compiled module what its kernels are able to do. Needs no GPU and no CUDA library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::cuda {

// Each errs toward true, and covers the functions that the kernel calls.
struct CodeTraits {
  bool may_wait = false;
  bool prints = false;
  bool calls_system = false;     // malloc, free, a launch from the device: effects outside memory
  bool calls_functions = false;  // that were compiled separately
};

struct KernelCode {
  std::string name;
  CodeTraits traits;
  std::uint32_t checksum = 0;
};

struct CubinContents {
  std::vector<KernelCode> kernels;
  bool has_line_info = false;
  bool has_managed_variables = false;
};

// Nothing if the image is malformed, or for an architecture whose code can't be read.
std::optional<CubinContents> inspect_cubin(std::string_view image);

}  // namespace gprof::cuda
