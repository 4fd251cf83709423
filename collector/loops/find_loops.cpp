#include "collector/loops/find_loops.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "collector/loops/bounds.h"
#include "collector/loops/nesting.h"

namespace gprof::loops {
namespace {

// These two bound the work, where each loop that is found leaves most of the rest to search again.
constexpr int kMostSearches = 128;
constexpr std::size_t kMostPassesOverAll = 6;

constexpr double kLeastShareSearched = 0.0002;  // of all work

struct Search {
  Stretch stretch;
  Periods ruled_out = 0;
};

}  // namespace

std::vector<FoundLoop> find_loops(const Sequence& sequence) {
  std::vector<FoundLoop> loops;
  if (sequence.launches.empty()) return loops;
  const auto all = static_cast<Position>(sequence.launches.size());
  std::multimap<double, Search, std::greater<>> open;  // by weight
  const double whole =
      open.emplace(contents_of(sequence, {0, all}).weight, Search{{0, all}})->first;
  const auto keep_open = [&](Stretch stretch, Periods ruled_out) {
    if (stretch.size() < 2) return;
    if (const double weight = contents_of(sequence, stretch).weight;
        weight >= kLeastShareSearched * whole)
      open.emplace(weight, Search{stretch, ruled_out});
  };
  constexpr std::size_t kAlwaysAffordable = 1 << 20;
  const std::size_t affordable = kMostPassesOverAll * all + kAlwaysAffordable;
  std::size_t spent = 0;
  for (int search = 0; search < kMostSearches && spent < affordable && !open.empty(); ++search) {
    const auto [stretch, ruled_out] = open.extract(open.begin()).mapped();
    spent += stretch.size() + sequence.forms.size();
    const Anchors likely = likely_anchors(sequence, stretch, ruled_out);
    if (likely.anchors.empty()) continue;
    std::vector<Cut> cuts;
    for (const Anchor anchor : likely.anchors) {
      std::optional<Cut> cut = cut_at(sequence, stretch, anchor);
      if (!cut) continue;
      std::optional<Cut> purer = purer_cut(sequence, stretch, *cut);
      cuts.push_back(std::move(*cut));
      if (purer) cuts.push_back(std::move(*purer));
    }
    if (cuts.empty()) {
      // What looked like a period was none, and may have hidden a loop.
      keep_open(stretch, ruled_out | likely.period);
      continue;
    }
    const FoundLoop& loop = loops.emplace_back(
        loop_of(sequence, stretch, choose_steps(sequence, stretch, std::move(cuts))));
    keep_open({stretch.begin, loop.bounds.front()}, 0);
    keep_open({loop.bounds.back(), stretch.end}, 0);
  }
  std::ranges::sort(loops, {}, [](const FoundLoop& loop) { return loop.bounds.front(); });
  return loops;
}

}  // namespace gprof::loops
