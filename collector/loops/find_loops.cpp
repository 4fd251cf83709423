#include "collector/loops/find_loops.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "collector/loops/bounds.h"
#include "collector/loops/nesting.h"

namespace gprof::loops {
namespace {

// These two bound the work, where each loop that is found leaves most of the rest to search again.
constexpr int kMostSearches = 128;
constexpr std::size_t kMostPassesOverAll = 6;

constexpr double kLeastShareSearched = 0.0002;  // of all work

std::vector<Cut> cuts_at(const Sequence& sequence, Stretch stretch,
                         const std::vector<Anchor>& anchors) {
  std::vector<Cut> cuts;
  for (const Anchor anchor : anchors) {
    std::optional<Cut> cut = cut_at(sequence, stretch, anchor);
    if (!cut) continue;
    std::optional<Cut> purer = purer_cut(sequence, stretch, *cut);
    cuts.push_back(std::move(*cut));
    if (purer) cuts.push_back(std::move(*purer));
  }
  return cuts;
}

double weight_within(const Sequence& sequence, Stretch stretch) {
  double weight = 0;
  for (Position at = stretch.begin; at < stretch.end; ++at)
    weight += weight_of(sequence.launches[at]);
  return weight;
}

}  // namespace

std::vector<FoundLoop> find_loops(const Sequence& sequence) {
  std::vector<FoundLoop> loops;
  if (sequence.launches.empty()) return loops;
  const auto all = static_cast<Position>(sequence.launches.size());
  std::multimap<double, Stretch, std::greater<>> open;  // by weight
  const double whole = open.emplace(weight_within(sequence, {0, all}), Stretch{0, all})->first;
  const auto keep_open = [&](Stretch stretch) {
    if (stretch.size() < 2) return;
    if (const double weight = weight_within(sequence, stretch);
        weight >= kLeastShareSearched * whole)
      open.emplace(weight, stretch);
  };
  constexpr std::size_t kAlwaysAffordable = 1 << 20;
  const std::size_t affordable = kMostPassesOverAll * all + kAlwaysAffordable;
  std::size_t spent = 0;
  int searches = 0;
  const auto can_afford = [&](Stretch stretch) {
    return searches++ < kMostSearches &&
           std::exchange(spent, spent + stretch.size() + sequence.forms.size()) < affordable;
  };
  while (!open.empty() && can_afford(open.begin()->second)) {
    const Stretch stretch = open.extract(open.begin()).mapped();
    std::vector<Cut> cuts;
    offer_anchors(sequence, stretch, [&](const std::vector<Anchor>& anchors) {
      cuts = cuts_at(sequence, stretch, anchors);
      return !cuts.empty() || !can_afford(stretch);
    });
    if (cuts.empty()) continue;
    const FoundLoop& loop = loops.emplace_back(
        loop_of(sequence, stretch, choose_steps(sequence, stretch, std::move(cuts))));
    keep_open({stretch.begin, loop.bounds.front()});
    keep_open({loop.bounds.back(), stretch.end});
  }
  std::ranges::sort(loops, {}, [](const FoundLoop& loop) { return loop.bounds.front(); });
  return loops;
}

}  // namespace gprof::loops
