// Bounds the memory and time that a small file can cost its reader.
#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>

#include "collector/format/chunk.h"

namespace gprof::format {

// What a trace's chunks may expand to. Real times are noisy, so real traces expand some 10 times.
class Allowance {
 public:
  static constexpr std::uint64_t kFreeBytes = 128 << 20;
  static constexpr std::uint64_t kMostExpansion = 256;

  explicit Allowance(std::filesystem::path trace) : trace_(std::move(trace)) {}

  void earn(std::uint64_t stored_bytes) { left_ += stored_bytes * kMostExpansion; }

  // These throw LimitError. The first needs only the header, so it comes before decompressing.
  void spend_on_bytes(const Chunk& chunk);
  // Strings and JSON values take far more room in memory than their text does.
  void spend_on_entries(std::uint64_t entries);

 private:
  void spend(std::uint64_t bytes);

  std::filesystem::path trace_;
  std::uint64_t left_ = kFreeBytes;
};

}  // namespace gprof::format
