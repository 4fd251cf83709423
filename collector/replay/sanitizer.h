// The Sanitizer API, loaded at run time. These functions throw std::runtime_error.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>
#include <string>

namespace gprof::replay {

// Before the driver starts. The process can then not use CUPTI.
void load_sanitizer(const std::string& path);

// The rest is for while the GPU is idle.
void load_patches(CUcontext context);
void patch_module(CUmodule module, bool has_probes);
void set_tally(CUfunction kernel, CUdeviceptr tally);

struct CodeRange {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
};
std::optional<CodeRange> find_function(CUmodule module, const std::string& name);

}  // namespace gprof::replay
