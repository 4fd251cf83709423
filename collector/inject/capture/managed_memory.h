// Reads managed memory without moving its pages, which would take page faults out of the program.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "collector/inject/kernel_launch.h"

namespace gprof::inject {

// A copy by the driver moves pages to the GPU, and makes those that nobody has touched. So pages
// that are on the host are read there, and an allocation that the GPU has never been given is not
// copied from. Any thread may call.
class ManagedMemory {
 public:
  void allocated(std::uint64_t address, std::uint64_t bytes);

  // The GPU is given whatever these words point into.
  void reached(std::span<const std::uint64_t> words) {
    if (has_untouched_) remove_reached(words);
  }
  void launched(std::span<const std::uint64_t> arguments) {
    if (has_untouched_) ++launches_;
    reached(arguments);
  }
  void transfer_submitted(const DriverCall& call, const CUpti_CallbackData& data);
  void all_reached();

  // Reads at once what it can, and queues the rest on `stream`. Throws cuda::Error.
  void read(std::uint64_t address, std::span<std::byte> to, CUstream stream);

 private:
  struct Untouched {
    std::uint64_t bytes = 0;
    std::uint64_t launches = 0;  // before it was allocated
  };

  void remove_reached(std::span<const std::uint64_t> words);
  std::map<std::uint64_t, Untouched>::iterator find(std::uint64_t address);

  std::atomic<bool> has_untouched_ = false;
  std::atomic<std::uint64_t> launches_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, Untouched> untouched_;
};

}  // namespace gprof::inject
