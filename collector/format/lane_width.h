// How many bytes each lane moves in a load or store of shared memory, or gets from a texture.
#pragma once

#include <cstdint>

#include "collector/format/records.h"

namespace gprof::format {

// It takes the third byte of InstructionRecord::flags, and is 0 for any other instruction.
inline std::uint32_t width_as_flags(std::uint8_t bytes) {
  return std::uint32_t{bytes} << 16;
}

inline std::uint32_t lane_width_of(const InstructionRecord& record) {
  return record.flags >> 16 & 0xff;
}

}  // namespace gprof::format
