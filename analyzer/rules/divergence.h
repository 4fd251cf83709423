// Works out which branch left which instructions with few active lanes. A trace has counts for
// each instruction but no branch targets, so this goes by their order and their counts.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// A branch, and the instructions that it left running on few lanes.
struct Divergence {
  const format::InstructionRecord* branch = nullptr;
  bool is_loop = false;          // it lies among those instructions, not before them
  bool guards_loop = false;      // they repeat by a branch on its own line, as in an unrolled loop
  bool retries = false;          // they hold a compare-and-swap
  std::size_t instructions = 0;  // how many distinct ones
  double executed = 0;           // by warps
  double thread_executed = 0;
  double executed_by_handful = 0;  // the part of `executed` with at most a few lanes
};

// Leaves out what is no branch's fault: small blocks, and a bounds check in the last warp.
std::vector<Divergence> find_divergence(const Shape& shape, const SourceSample& sample);

}  // namespace gprof::analyzer
