// Brings pieces of a context's memory to the host, on several threads. It launches no kernel, and
// takes no device memory.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "collector/inject/trace/activity_translator.h"
#include "collector/store/store.h"

namespace gprof::inject {

struct ReadJob {
  std::size_t bytes = 0;  // at most store::kPieceBytes
  std::function<void(std::span<std::byte> to, CUstream stream)> queue_copy;
};

// For one thread at a time, with the context current. Its buffers go with the context.
class MemoryReader {
 public:
  // Gets the bytes of one job, on the thread that has that number. False ends the reading.
  using Take = std::function<bool(std::size_t job, std::span<const std::byte>, std::uint32_t lane)>;

  // Throws cuda::Error.
  MemoryReader(CUcontext context, ActivityTranslator& translator);

  // What to expect of a large read.
  [[nodiscard]] double bytes_per_second() const { return bytes_per_second_; }

  // A job that fails is passed over.
  void read(const std::vector<ReadJob>& jobs, const Take& take);

 private:
  struct Lane {
    std::byte* buffer = nullptr;
    CUevent copied = nullptr;
  };

  bool read_one(const ReadJob& job, Lane& lane);

  CUcontext context_;
  CUstream stream_ = nullptr;
  std::vector<Lane> lanes_;
  std::atomic<bool> is_stuck_ = false;  // a copy has not ended, and may yet fill its buffer
  double bytes_per_second_ = 0;
};

}  // namespace gprof::inject
