#include "analyzer/stats/addresses/access_map.h"

#include <algorithm>
#include <map>

namespace gprof::analyzer {
namespace {

// The passes that these lanes need when they are served together.
std::vector<Wavefront> serve_lanes(const WarpAccess& access, std::uint32_t first,
                                   std::uint32_t count) {
  std::vector<Wavefront> passes;
  std::array<std::size_t, kBanks> heights{};
  std::map<std::uint64_t, std::size_t> pass_of_word;
  for (std::uint32_t lane = first; lane < first + count; ++lane) {
    if ((access.active >> lane & 1) == 0) continue;
    for (std::uint32_t byte = 0; byte < access.bytes; byte += kBytesInBank) {
      const std::uint64_t word = (access.addresses[lane] + byte) / kBytesInBank;
      const auto [pass, is_new] = pass_of_word.try_emplace(word);
      if (is_new || access.kind == format::AccessKind::kSharedAtomic) {
        pass->second = heights[word % kBanks]++;
      }
      if (pass->second == passes.size()) passes.push_back({.is_conflict = !passes.empty()});
      passes[pass->second].lanes[word % kBanks] |= 1U << lane;
    }
  }
  return passes;
}

std::vector<Wavefront> serve_in_phases(const WarpAccess& access, std::uint32_t lanes) {
  std::vector<Wavefront> map;
  for (std::uint32_t first = 0; first < kWarpSize; first += lanes)
    std::ranges::copy(serve_lanes(access, first, lanes), std::back_inserter(map));
  return map;
}

// Wide accesses are served in phases of fewer lanes, unless the count shows that those merged.
std::uint32_t lanes_in_phase(const WarpAccess& access) {
  std::uint32_t lanes = std::min(kWarpSize, kBanks * kBytesInBank / access.bytes);
  while (lanes < kWarpSize && serve_in_phases(access, lanes).size() > access.actual) lanes *= 2;
  return lanes;
}

}  // namespace

std::vector<SectorUse> sector_map(const WarpAccess& access) {
  std::map<std::uint64_t, SectorUse> sectors;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    for (std::uint32_t byte = 0; (access.active >> lane & 1) != 0 && byte < access.bytes; ++byte) {
      const std::uint64_t address = access.addresses[lane] + byte;
      SectorUse& sector = sectors[address / kBytesInSector];
      sector.used_bytes |= 1U << address % kBytesInSector;
      sector.lanes |= 1U << lane;
    }
  }
  std::vector<SectorUse> map;
  for (auto& [number, sector] : sectors) {
    sector.offset = (number - sectors.begin()->first) * kBytesInSector;
    map.push_back(sector);
  }
  return map;
}

std::vector<Wavefront> bank_map(const WarpAccess& access) {
  return serve_in_phases(access, lanes_in_phase(access));
}

std::size_t wavefronts_after_move(const WarpAccess& seen, const WarpAccess& moved) {
  return serve_in_phases(moved, lanes_in_phase(seen)).size();
}

}  // namespace gprof::analyzer
