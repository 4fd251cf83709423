// Keeps the store's pieces on the GPU, since each pass restores the same memory.
#pragma once

#include <map>
#include <vector>

#include "collector/cuda/api.h"
#include "collector/replay/protocol.h"
#include "collector/store/store.h"

namespace gprof::replay {

// The functions queue their work on the default stream, and throw std::runtime_error.
class PieceCache {
 public:
  PieceCache(store::OpenStore& store, std::uint64_t most_bytes);

  // Where its bytes are, until the next call.
  CUdeviceptr find(const store::Blob& blob);

  void restore(CUdeviceptr to, const store::Contents& contents, Filling filling);

 private:
  CUdeviceptr make_place(std::uint64_t bytes);
  void fill_with_noise(CUdeviceptr to, std::uint64_t bytes, Filling filling);

  store::OpenStore& store_;
  std::uint64_t most_bytes_;
  void* staging_ = nullptr;
  std::vector<CUdeviceptr> slabs_;
  std::uint64_t used_ = 0;  // as if the slabs lay one after the other
  std::map<std::pair<std::uint32_t, std::uint64_t>, CUdeviceptr> places_;
};

}  // namespace gprof::replay
