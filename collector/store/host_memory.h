#pragma once

#include <cstdint>
#include <filesystem>

namespace gprof::store {

// How much more this process could allocate: what the machine has available, or what the tightest
// of its control groups has left. `root` is where /proc and /sys lie.
std::uint64_t free_host_bytes(const std::filesystem::path& root = "/");

}  // namespace gprof::store
