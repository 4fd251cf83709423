#include "analyzer/stats/addresses/padding.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analyzer/stats/addresses/access_map.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kBytesInBanks = kBanks * kBytesInBank;

bool is_active(const WarpAccess& access, std::uint32_t lane) {
  return lane < kWarpSize && (access.active >> lane & 1) != 0;
}

// What most lanes' addresses grow by over `apart` lanes, within each group of twice as many.
std::optional<std::uint32_t> step_over(const WarpAccess& access, std::uint32_t apart) {
  std::map<std::uint32_t, int> steps;
  int pairs = 0;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if (lane / apart % 2 != 0 || !is_active(access, lane) || !is_active(access, lane + apart))
      continue;
    const auto [low, high] = std::minmax(access.addresses[lane], access.addresses[lane + apart]);
    ++steps[static_cast<std::uint32_t>(high - low)];
    ++pairs;
  }
  for (const auto& [step, count] : steps) {
    if (count >= 2 && 4 * count >= 3 * pairs) return step;
  }
  return std::nullopt;
}

// The array's start is not known. So rows are taken to begin after the longest stretch of a row
// that no lane uses or, among equals, at the lowest address. Returns that column.
std::uint64_t first_column(const WarpAccess& access, std::uint32_t row_bytes) {
  std::set<std::uint64_t> columns;
  std::uint64_t lowest = UINT64_MAX;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if (!is_active(access, lane)) continue;
    columns.insert(access.addresses[lane] % row_bytes);
    lowest = std::min(lowest, access.addresses[lane]);
  }
  const auto rank = [&](std::uint64_t column) {
    const auto at = columns.find(column);
    const std::uint64_t before = *std::prev(at == columns.begin() ? columns.end() : at);
    return std::pair((column + row_bytes - before - 1) % row_bytes, column == lowest % row_bytes);
  };
  return *std::ranges::max_element(columns, {}, rank);
}

// `place(address, row)` gives a new address.
template <class Place>
Relayout try_layout(const std::vector<ArrayUse>& uses, std::uint32_t row_bytes, Place place) {
  double saved = 0;
  double left = 0;
  double fewest = 0;
  for (const ArrayUse& use : uses) {
    WarpAccess moved = *use.access;
    const std::uint64_t start = first_column(moved, row_bytes);
    for (std::uint64_t& address : moved.addresses)
      address = place(address, (address + row_bytes - start) / row_bytes);
    const auto passes = static_cast<double>(wavefronts_after_move(*use.access, moved));
    saved += use.times * (use.access->actual - passes);
    if (!use.is_faulty) continue;
    left += use.times * passes;
    fewest += use.times * use.access->ideal;
  }
  return {.ratio = fewest > 0 ? std::max(1.0, left / fewest) : 1, .saved = saved};
}

void keep_better(std::optional<Relayout>& best, Relayout tried, std::uint32_t bytes) {
  tried.bytes = bytes;
  if (tried.saved > (best ? best->saved * 1.001 : 0)) best = tried;
}

}  // namespace

bool has_regular_step(const WarpAccess& access) {
  return std::ranges::any_of(std::array{1U, 2U, 4U, 8U, 16U}, [&](std::uint32_t apart) {
    return step_over(access, apart).has_value();
  });
}

std::vector<std::uint32_t> regular_gaps(const WarpAccess& access, std::uint32_t block_width) {
  std::set<std::uint32_t> steps;
  for (const std::uint32_t apart : {1U, 2U, 4U, 8U, 16U, std::max(block_width, 1U)}) {
    if (const std::optional<std::uint32_t> step = step_over(access, apart)) steps.insert(*step);
  }
  std::vector<std::uint32_t> gaps;
  std::uint64_t reach = access.bytes;  // of the lanes that the lesser steps lead to
  for (const std::uint32_t step : steps) {
    const bool goes_on = !gaps.empty() && steps.contains(step / 2);
    if (step > reach && !goes_on) gaps.push_back(step);
    reach += step;
  }
  return gaps;
}

std::optional<Relayout> best_padding(const std::vector<ArrayUse>& uses, ArrayLayout layout) {
  std::optional<Relayout> best;
  for (std::uint32_t pad = layout.alignment; pad < kBytesInBanks; pad += layout.alignment) {
    const auto place = [&](std::uint64_t address, std::uint64_t row) {
      return address + row * pad;
    };
    keep_better(best, try_layout(uses, layout.row_bytes, place), pad);
  }
  return best;
}

std::optional<Relayout> best_swizzle(const std::vector<ArrayUse>& uses, ArrayLayout layout) {
  std::optional<Relayout> best;
  // In any other row, a piece could be moved past the end.
  if (layout.row_bytes % kBytesInBanks != 0) return best;
  for (std::uint32_t piece = layout.alignment; piece < kBytesInBanks; piece *= 2) {
    const auto place = [&](std::uint64_t address, std::uint64_t row) {
      return address ^ (row * piece % kBytesInBanks);
    };
    keep_better(best, try_layout(uses, layout.row_bytes, place), piece);
  }
  return best;
}

}  // namespace gprof::analyzer
