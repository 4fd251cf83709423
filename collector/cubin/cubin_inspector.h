// Reads from a compiled module what its kernels are able to do. Needs no GPU and no CUDA library.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::cubin {

// Each errs toward true, and covers the functions that the kernel calls.
struct CodeTraits {
  bool may_wait = false;
  bool prints = false;
  bool reads_clock = false;
  bool uses_textures = false;  // or surfaces
  bool launches_work = false;  // kernels or graphs
  bool launches_kernels = false;
};

struct KernelCode {
  std::string name;
  CodeTraits traits;
  std::uint32_t checksum = 0;
  std::vector<std::string> callees;  // those that were compiled separately
};

struct CubinContents {
  std::vector<KernelCode> kernels;
  // In global and constant memory, but for those that only the loader can fill in.
  std::vector<std::string> variables;
};

// Nothing if the image is malformed, or for an architecture whose code can't be read.
std::optional<CubinContents> inspect_cubin(std::string_view image);

// Whether a call of that function, which the driver provides, launches a kernel; or else a graph.
inline bool is_kernel_launch_function(std::string_view name) {
  return name.find("LaunchDevice") != std::string_view::npos;
}
inline bool is_launch_function(std::string_view name) {
  return name == "cudaGraphLaunch" || is_kernel_launch_function(name);
}

// Whether most of that kernel's floating-point products on the tensor cores accumulate in FP32.
bool accumulates_in_fp32(std::string_view image, std::string_view kernel);

}  // namespace gprof::cubin
