#include "analyzer/stats/addresses/access_map.h"

#include <algorithm>
#include <map>

namespace gprof::analyzer {
namespace {

// The passes that these lanes need when they are served together.
std::vector<Wavefront> serve_lanes(const WarpAccess& access, std::uint32_t first,
                                   std::uint32_t count, bool merges) {
  std::vector<Wavefront> passes;
  std::array<std::size_t, kBanks> heights{};
  std::map<std::uint64_t, std::size_t> pass_of_word;
  for (std::uint32_t lane = first; lane < first + count; ++lane) {
    if ((access.active >> lane & 1) == 0) continue;
    for (std::uint32_t byte = 0; byte < access.bytes; byte += kBytesInBank) {
      const std::uint64_t word = (access.addresses[lane] + byte) / kBytesInBank;
      const auto [pass, is_new] = pass_of_word.try_emplace(word);
      if (is_new || !merges) pass->second = heights[word % kBanks]++;
      if (pass->second == passes.size()) passes.push_back({.is_conflict = !passes.empty()});
      passes[pass->second].lanes[word % kBanks] |= 1U << lane;
    }
  }
  return passes;
}

struct Serving {
  std::uint32_t lanes;  // in a phase
  bool merges;          // lanes that name one word
};

std::vector<Wavefront> serve_in_phases(const WarpAccess& access, Serving how) {
  std::vector<Wavefront> map;
  for (std::uint32_t first = 0; first < kWarpSize; first += how.lanes)
    std::ranges::copy(serve_lanes(access, first, how.lanes, how.merges), std::back_inserter(map));
  return map;
}

// Wide accesses are served in phases of fewer lanes, and an atomic's lanes in turn, unless the
// count shows that those merged.
Serving serving_of(const WarpAccess& access) {
  Serving how{std::min(kWarpSize, kBanks * kBytesInBank / access.bytes),
              access.kind != format::AccessKind::kSharedAtomic};
  const auto takes_too_many = [&] { return serve_in_phases(access, how).size() > access.actual; };
  while (how.lanes < kWarpSize && takes_too_many()) how.lanes *= 2;
  how.merges = how.merges || takes_too_many();
  return how;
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
  return serve_in_phases(access, serving_of(access));
}

std::size_t wavefronts_after_move(const WarpAccess& seen, const WarpAccess& moved) {
  return serve_in_phases(moved, serving_of(seen)).size();
}

}  // namespace gprof::analyzer
