#include "collector/loops/find_loops.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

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

// Finds where a step begins, before its mark. The last step ends where the loop's body does, which
// shows what comes between the two.
class Head {
 public:
  Head(const Sequence& sequence, const Cut& cut) : sequence_(sequence), cut_(cut) {
    const Stretch head{cut.typical.begin + std::min(cut.typical.size(), cut.tail), cut.typical.end};
    size = head.size();
    if (size > 0) first_form_ = sequence.launches[head.begin].form;
    for (Position at = head.begin; at < head.end; ++at) {
      if (sequence.launches[at].form == first_form_) ++first_forms_;
    }
  }

  // `earliest` is just after the mark before.
  [[nodiscard]] Position of_later_step(Position mark, Position earliest) const {
    if (mark + 1 - earliest != cut_.typical.size()) {
      if (const std::optional<Position> found = search(mark, earliest)) return *found;
    }
    // Steps differ in length, so count from the nearer mark.
    return size <= cut_.tail ? mark - std::min(size, mark - earliest)
                             : std::min(mark, earliest - 1 + cut_.tail);
  }

  // Autotuning can make it many times as long.
  [[nodiscard]] Position of_first_step(Position mark, Position earliest) const {
    constexpr std::uint64_t kMostGrowth = 32;
    const Position room = mark - earliest;
    const auto reach =
        static_cast<Position>(std::min<std::uint64_t>(room, kMostGrowth * cut_.typical.size()));
    return search(mark, mark - reach).value_or(mark - std::min(size, room));
  }

  Position size = 0;

 private:
  [[nodiscard]] std::optional<Position> search(Position mark, Position earliest) const {
    Position left = first_forms_;
    for (Position at = mark; at > earliest && left > 0; --at) {
      if (sequence_.launches[at - 1].form != first_form_ || --left > 0) continue;
      if (mark - at + 1 >= size / 2) return at - 1;
    }
    return std::nullopt;
  }

  const Sequence& sequence_;
  const Cut& cut_;
  std::uint32_t first_form_ = 0;
  Position first_forms_ = 0;  // how often it comes before the mark
};

FoundLoop loop_of(const Sequence& sequence, Stretch stretch, const Cut& cut) {
  const Head head(sequence, cut);
  FoundLoop loop{.warm_up = cut.warm_up, .typical = cut.typical};
  loop.bounds.reserve(cut.marks.size() + 1);
  for (std::size_t nth = 0; nth < cut.marks.size(); ++nth) {
    const Position mark = cut.marks[nth];
    Position bound = nth == 0 ? head.of_first_step(mark, stretch.begin)
                              : head.of_later_step(mark, cut.marks[nth - 1] + 1);
    while (bound < mark && sequence.launches[bound].continues_graph) ++bound;
    loop.bounds.push_back(bound);
  }
  loop.bounds.push_back(cut.marks.back() + cut.tail);
  // A recording may begin within a step.
  if (loop.warm_up == 0 && cut.marks.front() - stretch.begin < head.size &&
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
      keep_open({stretch.begin, likely.stretch.begin}, longest_period);
      keep_open(likely.stretch, likely.period / 2);
      keep_open({likely.stretch.end, stretch.end}, longest_period);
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
