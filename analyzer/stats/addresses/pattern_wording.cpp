#include "analyzer/stats/addresses/pattern_wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kSectorsDrawn = 7;

std::string describe_steps(const Pattern& pattern) {
  const std::string bytes = format_count(std::abs(pattern.stride_bytes.value_or(0)));
  switch (pattern.kind) {
    case PatternKind::kBroadcast:
      return pattern.stride_bytes ? "All lanes use one address" : "Groups of lanes share addresses";
    case PatternKind::kContiguous:
      return "Lanes are contiguous";
    case PatternKind::kMisaligned:
      return "Neighbouring lanes are contiguous, but do not fill whole sectors";
    case PatternKind::kStride:
      return fmt::format("Lanes are {} bytes apart", bytes);
    case PatternKind::kStructField:
      return fmt::format("Lanes are {0} bytes apart, as for one field of a struct of {0} bytes",
                         bytes);
    case PatternKind::kColumn:
      return fmt::format("Lanes are {} bytes apart, as down a column of a row-major array", bytes);
    case PatternKind::kScattered:
      break;
  }
  return "Lanes are scattered, with no regular stride";
}

std::string describe_busiest_bank(const WarpAccess& access) {
  std::array<std::uint32_t, kBanks> lanes{};
  for (const Wavefront& pass : bank_map(access)) {
    for (std::uint32_t bank = 0; bank < kBanks; ++bank) lanes[bank] |= pass.lanes[bank];
  }
  const auto* busiest =
      std::ranges::max_element(lanes, {}, [](std::uint32_t each) { return std::popcount(each); });
  return fmt::format("{}{} lanes hit bank {}", *busiest == access.active ? "all " : "",
                     std::popcount(*busiest), busiest - lanes.begin());
}

std::vector<std::string> draw_sectors(const WarpAccess& access) {
  const std::vector<SectorUse> sectors = sector_map(access);
  std::string picture = "|";
  for (std::size_t at = 0; at < std::min(sectors.size(), kSectorsDrawn); ++at) {
    if (at > 0 && sectors[at].offset != sectors[at - 1].offset + kBytesInSector) picture += "~|";
    for (std::uint32_t byte = 0; byte < kBytesInSector; byte += 4) {
      picture += (sectors[at].used_bytes >> byte & 0xf) != 0 ? '#' : '.';
    }
    picture += '|';
  }
  return {picture, fmt::format("one warp: {} (# is 4 bytes)", describe_cost(access))};
}

std::vector<std::string> draw_banks(const WarpAccess& access) {
  const std::vector<Wavefront> passes = bank_map(access);
  std::string picture = "|";
  for (std::uint32_t bank = 0; bank < kBanks; ++bank) {
    const auto turns =
        std::ranges::count_if(passes, [&](const Wavefront& pass) { return pass.lanes[bank] != 0; });
    picture += (turns == 0 ? "." : std::to_string(turns)) + (bank + 1 < kBanks ? " " : "|");
  }
  return {picture, fmt::format("one warp: turns at banks 0 to 31, in {}", describe_cost(access))};
}

}  // namespace

std::string describe_pattern(const Pattern& pattern) {
  const WarpAccess& access = *pattern.example;
  const bool conflicts = is_shared(access) && access.actual > access.ideal;
  return describe_steps(pattern) + (conflicts ? ": " + describe_busiest_bank(access) : "") +
         (pattern.varies ? ". Other accesses here have other strides." : ".");
}

std::string describe_cost(const WarpAccess& access) {
  if (is_shared(access)) {
    const std::string passes = counted(access.actual, "wavefront");
    return access.actual > access.ideal ? fmt::format("{} where {} would do", passes, access.ideal)
                                        : passes;
  }
  const std::vector<SectorUse> sectors = sector_map(access);
  std::uint64_t used = 0;
  for (const SectorUse& sector : sectors) used += std::popcount(sector.used_bytes);
  return fmt::format("{}, with {} of {} bytes used", counted(sectors.size(), "sector"),
                     format_count(used), format_count(sectors.size() * kBytesInSector));
}

std::vector<std::string> draw_access(const WarpAccess& access) {
  return is_shared(access) ? draw_banks(access) : draw_sectors(access);
}

}  // namespace gprof::analyzer
