// CUDA arrays, whose layout only the driver knows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "collector/cuda/api.h"

namespace gprof::cuda {

// The handle of its array, mipmapped or not; 0 if it is linear memory.
std::uint64_t array_behind(const CUDA_RESOURCE_DESC& resource);

// Null past the last level.
CUarray level_of(std::uint64_t array, bool mipmapped, std::size_t level);

// An array as if its rows lay one after the other. A copy is of whole rows within one slice, and
// is only queued. Throws Error.
struct ArrayRows {
  CUarray array;
  std::uint64_t row_bytes;
  std::uint64_t rows;  // in each slice

  void read(std::uint64_t at, std::span<std::byte> to, CUstream stream) const;
  void write(std::uint64_t at, CUdeviceptr from, std::size_t bytes) const;
};

}  // namespace gprof::cuda
