// Keeps a process that replays out of the addresses that the program used.
#pragma once

#include <array>
#include <cstdint>

namespace gprof::store {

// Where a process has its heap, its stack and its mappings.
using Landmarks = std::array<std::uint64_t, 3>;
Landmarks own_landmarks();
// Those of the process whose pointers this one's launches hold. It is another only for one that
// runs a kept launch, and says so before CUDA starts.
Landmarks program_landmarks();
void set_program_landmarks(const Landmarks& landmarks);

bool is_far_from(const Landmarks& program);
// It takes effect at the next exec.
void keep_away_from(const Landmarks& program);

}  // namespace gprof::store
