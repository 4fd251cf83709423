#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>

namespace gprof::format {

inline std::uint32_t checksum(const void* bytes, std::size_t size) {
  return XXH32(bytes, size, 0);
}

}  // namespace gprof::format
