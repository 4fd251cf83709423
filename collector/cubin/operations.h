// Tells from an instruction's bits which kind of work it does. Needs no disassembler.
#pragma once

#include <cstdint>
#include <string_view>

#include "collector/format/operation.h"

namespace gprof::cubin {

// Of the instruction `offset` bytes into a function's code; unknown if there is none. A few opcodes
// have changed their meaning, so it takes the first digits of the GPU's compute capability.
format::Operation operation_at(std::string_view code, std::uint32_t offset, std::uint32_t major);

}  // namespace gprof::cubin
