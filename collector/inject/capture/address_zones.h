// Tells at a glance whether a word may point to memory that CUDA has allocated.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace gprof::inject {

// One bit for each 32 MiB of addresses, set for good once any of them is in use. Any thread may
// call.
class AddressZones {
 public:
  AddressZones() {
    if (!bits_) throw std::bad_alloc();
  }

  void add(std::uint64_t address, std::uint64_t bytes) {
    const std::uint64_t last = (address + bytes) >> kZoneBits;
    for (std::uint64_t zone = address >> kZoneBits; zone <= last && zone < kZones; ++zone) {
      bits_.get()[zone / 64].fetch_or(std::uint64_t{1} << zone % 64, std::memory_order_relaxed);
    }
  }

  // Registered memory can lie in the first 4 GiB, but there every plain integer would match.
  [[nodiscard]] bool may_hold(std::uint64_t word) const {
    const std::uint64_t zone = word >> kZoneBits;
    return word > UINT32_MAX && zone < kZones &&
           (bits_.get()[zone / 64].load(std::memory_order_relaxed) >> zone % 64 & 1) != 0;
  }

 private:
  using Bits = std::atomic<std::uint64_t>;
  static constexpr int kZoneBits = 25;
  static constexpr std::uint64_t kZones = std::uint64_t{1} << (48 - kZoneBits);

  // From calloc, so that only the few pages with a bit set take memory.
  std::unique_ptr<Bits, decltype(&std::free)> bits_{
      static_cast<Bits*>(std::calloc(kZones / 64, sizeof(Bits))), &std::free};
};

}  // namespace gprof::inject
