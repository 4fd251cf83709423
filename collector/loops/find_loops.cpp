#include "collector/loops/find_loops.h"

#include <algorithm>
#include <functional>
#include <map>

#include "collector/loops/nesting.h"

namespace gprof::loops {
namespace {

// These two bound the work, where each loop that is found leaves most of the rest to search again.
constexpr int kMostSearches = 128;
constexpr std::size_t kMostPassesOverAll = 6;

struct Search {
  Stretch stretch;
  Position longest_period = 0;
};

// The last step ends where the loop's body does, which shows where in a step the mark is.
FoundLoop loop_of(const Sequence& sequence, Stretch stretch, const Cut& cut) {
  const Position head = cut.typical.size() - std::min(cut.typical.size(), cut.tail);
  FoundLoop loop{.warm_up = cut.warm_up, .typical = cut.typical};
  loop.bounds.reserve(cut.marks.size() + 1);
  for (std::size_t nth = 0; nth < cut.marks.size(); ++nth) {
    const Position mark = cut.marks[nth];
    const Position earliest = nth == 0 ? stretch.begin : cut.marks[nth - 1] + 1;
    // Steps differ in length, so count from the nearer mark.
    Position bound = nth == 0 || head <= cut.tail ? mark - std::min(head, mark - earliest)
                                                  : std::min(mark, earliest - 1 + cut.tail);
    while (bound < mark && sequence.launches[bound].continues_graph) ++bound;
    loop.bounds.push_back(bound);
  }
  loop.bounds.push_back(cut.marks.back() + cut.tail);
  // A recording may begin within a step.
  if (loop.warm_up == 0 && cut.marks.front() - stretch.begin < head &&
      !is_nearly_whole(loop.step(0).size(), cut.typical.size()))
    loop.bounds.erase(loop.bounds.begin());
  return loop;
}

}  // namespace

std::vector<FoundLoop> find_loops(const Sequence& sequence) {
  std::vector<FoundLoop> loops;
  std::multimap<double, Search, std::greater<>> open;  // by weight
  const auto keep_open = [&](Stretch stretch, Position longest_period) {
    if (stretch.size() > 2 && longest_period > 0)
      open.emplace(contents_of(sequence, stretch).weight, Search{stretch, longest_period});
  };
  const auto all = static_cast<Position>(sequence.launches.size());
  keep_open({0, all}, all);
  constexpr std::size_t kAlwaysAffordable = 1 << 20;
  const std::size_t affordable = kMostPassesOverAll * all + kAlwaysAffordable;
  std::size_t spent = 0;
  for (int search = 0; search < kMostSearches && spent < affordable && !open.empty(); ++search) {
    const auto [stretch, longest_period] = open.extract(open.begin()).mapped();
    spent += stretch.size() + sequence.forms.size();
    const Anchors likely = likely_anchors(sequence, stretch, longest_period);
    if (likely.anchors.empty()) continue;
    std::vector<Cut> cuts;
    for (const Anchor anchor : likely.anchors) {
      if (std::optional<Cut> cut = cut_at(sequence, stretch, anchor))
        cuts.push_back(std::move(*cut));
    }
    if (cuts.empty()) {
      // What looked like a period was none, and may have hidden a smaller loop.
      keep_open(stretch, likely.period / 2);
      continue;
    }
    const FoundLoop& loop = loops.emplace_back(
        loop_of(sequence, stretch, choose_steps(sequence, stretch, std::move(cuts))));
    keep_open({stretch.begin, loop.bounds.front()}, longest_period);
    keep_open({loop.bounds.back(), stretch.end}, longest_period);
  }
  std::ranges::sort(loops, {}, [](const FoundLoop& loop) { return loop.bounds.front(); });
  return loops;
}

}  // namespace gprof::loops
