// Where one warp's lanes land: on sectors of global memory, or on the banks of shared memory.
#pragma once

#include <array>
#include <vector>

#include "analyzer/stats/addresses/pattern.h"

namespace gprof::analyzer {

inline constexpr std::uint32_t kBytesInSector = 32;
inline constexpr std::uint32_t kBanks = 32;
inline constexpr std::uint32_t kBytesInBank = 4;

struct SectorUse {
  std::uint64_t offset = 0;      // in bytes, from the first sector touched
  std::uint32_t used_bytes = 0;  // a bit for each
  std::uint32_t lanes = 0;       // a bit for each
};

// By address.
std::vector<SectorUse> sector_map(const WarpAccess& access);

// One pass over the banks: the lanes that each bank serves in it, a bit for each.
struct Wavefront {
  std::array<std::uint32_t, kBanks> lanes{};
  bool is_conflict = false;  // it is there only because a bank was busy in an earlier one
};

std::vector<Wavefront> bank_map(const WarpAccess& access);

// What `seen` would take if its lanes had the addresses of `moved`.
std::size_t wavefronts_after_move(const WarpAccess& seen, const WarpAccess& moved);

}  // namespace gprof::analyzer
