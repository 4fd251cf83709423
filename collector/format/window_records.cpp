#include "collector/format/window_records.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace gprof::format {

std::vector<WindowsOfAMoment> by_moment(WindowsOfAMoment summaries) {
  constexpr std::uint64_t kLatestRankNs = 500'000'000;
  std::ranges::sort(summaries, {},
                    [](const WindowSummary* one) { return std::tie(one->start, one->process); });
  std::vector<WindowsOfAMoment> moments;
  std::set<PartId> present;
  for (const WindowSummary* one : summaries) {
    const WindowSummary* first = moments.empty() ? nullptr : moments.back().front();
    if (first == nullptr || present.contains(one->process) ||
        one->start - first->start > std::max(first->recorded_ns, kLatestRankNs)) {
      moments.emplace_back();
      present.clear();
    }
    moments.back().push_back(one);
    present.insert(one->process);
  }
  return moments;
}

}  // namespace gprof::format
