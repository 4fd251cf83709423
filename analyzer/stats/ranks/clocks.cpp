#include "analyzer/stats/ranks/clocks.h"

#include <algorithm>
#include <cstdlib>
#include <queue>
#include <tuple>

namespace gprof::analyzer {
namespace {

// Some years. No clock is further out, and the sums of such offsets can't wrap.
constexpr Time kLargestOffset = Time{1} << 57;

}  // namespace

void align_clocks(std::vector<Clock>& clocks, const std::vector<ClockLink>& links) {
  std::vector<std::vector<ClockLink>> to_each(clocks.size());
  for (const ClockLink& link : links) {
    if (std::abs(link.offset / 2) > kLargestOffset || link.error > kLargestOffset) continue;
    to_each[link.to].push_back(link);
    to_each[link.from].push_back({link.to, link.from, -link.offset, link.error});
  }
  const auto first = std::ranges::find_if(to_each, [](const auto& own) { return !own.empty(); });
  if (first == to_each.end()) return;

  using Reach = std::tuple<Time, Index, Time>;  // error, clock and offset
  std::priority_queue<Reach, std::vector<Reach>, std::greater<>> steps;
  for (steps.emplace(0, first - to_each.begin(), 0); !steps.empty();) {
    const auto [error, position, offset] = steps.top();
    steps.pop();
    Clock& clock = clocks[position];
    if (clock.error || error > kLargestOffset || std::abs(offset) > kLargestOffset) continue;
    // Within the error, the clock may be better than the collectives' ends.
    const bool is_off = std::abs(offset) > error;
    clock.offset = is_off ? offset : 0;
    clock.error = is_off ? error : error + std::abs(offset);
    for (const ClockLink& link : to_each[position])
      steps.emplace(error + link.error, link.from, offset + link.offset);
  }
}

}  // namespace gprof::analyzer
