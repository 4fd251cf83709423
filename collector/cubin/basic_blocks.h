// The control flow of one function, read from its machine code.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gprof::cubin {

// Instructions that the same lanes run one after the other.
struct BasicBlock {
  std::uint32_t offset = 0;
  std::uint32_t end = 0;
  bool branches = false;                // its last instruction is a branch or an exit
  bool falls_through = true;            // lanes may go on to the next block
  std::optional<std::uint32_t> target;  // of its branch
};

// In order. The padding at the end is left out.
std::vector<BasicBlock> basic_blocks(std::string_view code, std::uint32_t architecture);

}  // namespace gprof::cubin
