// Reads from an instruction's bits what its counts don't tell. Needs no disassembler.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collector/format/records.h"

namespace gprof::cubin {

// Empty if the module is malformed, lacks that function, or is for an unknown architecture.
std::string code_of(std::string_view image, std::string_view function);

// Of the instruction `offset` bytes into a function's code. All zeros if there is none.
format::InstructionTraits traits_at(std::string_view code, std::uint32_t offset);

// What each lane moves, if that is a load or store of shared memory, or the most that it gets from
// a texture. Otherwise 0.
std::uint8_t lane_width_at(std::string_view code, std::uint32_t offset);

// The offsets of the shared atomics that update an address once for all the lanes that name it.
std::vector<std::uint32_t> merging_atomics(std::string_view code);

}  // namespace gprof::cubin
