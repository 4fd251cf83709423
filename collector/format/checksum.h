#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>

namespace gprof::format {

inline std::uint32_t checksum(const void* bytes, std::size_t size) {
  return XXH32(bytes, size, 0);
}

// For contents that are told apart by nothing else.
inline std::uint64_t fingerprint(const void* bytes, std::size_t size, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace gprof::format
