#pragma once

#include <cstddef>
#include <cstdint>

#include "collector/cuda/api.h"

namespace gprof::cuda {

// A restore leaves the L2 cache full of its own writes, and their way out to DRAM would be counted
// as the next kernel's. This empties the cache first. The context must be current. Throws Error.
class CacheCleaner {
 public:
  explicit CacheCleaner(std::uint32_t device);
  CacheCleaner(const CacheCleaner&) = delete;
  CacheCleaner& operator=(const CacheCleaner&) = delete;
  ~CacheCleaner();

  // Only queues the work.
  void clean();

 private:
  std::size_t bytes_;
  CUmodule module_ = nullptr;
  CUdeviceptr buffer_ = 0;
};

}  // namespace gprof::cuda
