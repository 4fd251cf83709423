#pragma once

#include <cstddef>
#include <cstdint>

#include "collector/cuda/api.h"

namespace gprof::cuda {

// The context must be current, and frees what this takes. The functions only queue their work, on
// the default stream. They throw Error.
class OwnKernels {
 public:
  explicit OwnKernels(std::uint32_t device);

  // Restoring memory leaves the L2 cache full of its own writes, and their way out to DRAM would be
  // counted as the next kernel's.
  void clean_cache();
  void idle(unsigned cycles);

  void add_to_checksum(CUdeviceptr address, std::uint64_t bytes);
  // Waits, and starts a new one.
  std::uint64_t take_checksum();

 private:
  template <class... Arguments>
  void launch(const char* name, unsigned blocks, unsigned threads, Arguments... arguments);

  std::size_t cleaning_bytes_;
  CUmodule module_ = nullptr;
  CUdeviceptr cleaning_buffer_ = 0;
  CUdeviceptr checksum_ = 0;
};

}  // namespace gprof::cuda
