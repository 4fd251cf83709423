// Makes a function's control flow visible to the Sanitizer API, which has no patch for a branch.
//
// One instruction of each basic block is moved to the end of the code, behind a shuffle that
// changes nothing: a probe. The API can patch those. Every other instruction keeps its offset.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "collector/cubin/basic_blocks.h"

namespace gprof::cubin {

// The offsets of a block's probes; 0 for one that it lacks.
struct ProbedBlock {
  BasicBlock block;
  std::uint32_t entered = 0;
  std::uint32_t taken = 0;  // these two run on the lanes that do, and do not, take its branch
  std::uint32_t not_taken = 0;
};

// Adds them to `function` in `cubin`. Throws std::out_of_range if the code can't be read.
std::vector<ProbedBlock> add_probes(std::string& cubin, std::string_view function);

}  // namespace gprof::cubin
