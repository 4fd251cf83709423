#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace gprof::cuda {

inline constexpr std::uint32_t kOldestCupti = 24;  // that of CUDA 12.6

// Where a CUDA toolkit may be, the user's choices first. All are absolute.
std::vector<std::filesystem::path> toolkit_roots();

// Opens CUPTI without touching the library path: the copy that the process already has, else
// `chosen`, else the one that came with its CUDA runtime, else the toolkit's. Throws Error.
void* open_cupti(const std::string& chosen, int driver_version);

}  // namespace gprof::cuda
