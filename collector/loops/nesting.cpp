#include "collector/loops/nesting.h"

#include <algorithm>
#include <functional>

namespace gprof::loops {
namespace {

constexpr Position kMostKernelsInALayer = 128;
constexpr Position kMostMicroBatches = 16;
constexpr Position kMostPasses = 32;  // of one kernel, as in a reduction or an FFT

// An inner loop, and one that may be around it.
class Nest {
 public:
  Nest(const Sequence& sequence, Stretch stretch, const Cut& inner, const Cut& outer)
      : sequence_(sequence),
        stretch_(stretch),
        inner_(inner),
        outer_(outer),
        turns_(turns_in(outer.typical)),
        is_outers_(sequence.names) {
    for (Position at = outer.typical.begin; at < outer.typical.end; ++at)
      is_outers_[sequence.form_at(at).name] = true;
    for (Position at = inner.typical.begin; at < inner.typical.end; ++at)
      is_outers_[sequence.form_at(at).name] = false;
  }

  // Whether the inner loop's turns are only parts of a step.
  [[nodiscard]] bool has_outer_steps() const {
    const Contents& in = inner_.contents;
    const Contents& out = outer_.contents;
    if (in.has_optimizer || turns_ < 2 || 2 * outer_.weight < inner_.weight) return false;
    if (out.has_optimizer) return true;
    const bool is_constant = has_constant_turns();
    const bool is_like_a_layer = may_be_a_layer(in);
    if (!has_outers(outer_.typical)) {
      // Only shapes tell the turns apart. In a longer turn, they follow the data.
      return is_constant && in.kernels <= 1 && is_like_a_layer && turns_ <= kMostPasses &&
             outer_.alike > 2;
    }
    if (is_constant && outer_.alike > 2 && (turns_ == 2 || adds_a_part_of_a_step())) return true;
    return turns_ <= kMostLayers && (is_like_a_layer || (is_constant && outer_.alike >= turns_)) &&
           is_wrapped();
  }

 private:
  // Such as an input, a loss or an update of the weights. Logging and evaluation bring something
  // back to the host, or come at round numbers of steps.
  [[nodiscard]] bool adds_a_part_of_a_step() const {
    const Contents& in = inner_.contents;
    const Contents& out = outer_.contents;
    if (out.downloads > turns_ * in.downloads || turns_ % 5 == 0) return false;
    return (has_own_kernel() || out.uploads > turns_ * in.uploads) &&
           turns_ <= (may_be_a_layer(in) ? kMostLayers : kMostMicroBatches);
  }

  [[nodiscard]] Position turns_in(Stretch stretch) const {
    return std::ranges::lower_bound(inner_.marks, stretch.end) -
           std::ranges::lower_bound(inner_.marks, stretch.begin);
  }

  [[nodiscard]] bool has_constant_turns() const {
    std::size_t same = 0;
    for (std::size_t at = 1; at < outer_.marks.size(); ++at) {
      if (turns_in({outer_.marks[at - 1], outer_.marks[at]}) == turns_) ++same;
    }
    return 4 * same >= 3 * (outer_.alike - std::size_t{1});
  }

  [[nodiscard]] bool has_own_kernel() const {
    return std::ranges::any_of(sequence_.forms, [&](const Form& form) {
      return form.is_kernel() && is_outers_[form.name];
    });
  }

  [[nodiscard]] bool has_outers(Stretch stretch) const {
    for (Position at = stretch.begin; at < stretch.end; ++at) {
      if (is_outers_[sequence_.form_at(at).name]) return true;
    }
    return false;
  }

  // How many inner turns follow each other from one end of `marks` on, with nothing of the outer.
  template <class Marks>
  [[nodiscard]] Position unbroken_turns(Marks mark, Marks end) const {
    Position turns = 1;
    for (; mark + 1 != end && turns <= turns_; ++mark, ++turns) {
      if (has_outers({std::min(mark[0], mark[1]), std::max(mark[0], mark[1])})) break;
    }
    return turns;
  }

  // A model has work both before its first layer and after its last. What is done every so many
  // steps is on one side only. A recording may also begin or end among the layers.
  [[nodiscard]] bool is_wrapped() const {
    const std::vector<Position>& marks = inner_.marks;
    const Position turn = inner_.typical.size();
    const Position size = outer_.typical.size();
    const Position reach = size - std::min(size, turns_ * turn) + turn;
    const Position first = marks[inner_.warm_up];
    const Position leading = unbroken_turns(marks.begin() + inner_.warm_up, marks.end());
    const bool opens = has_outers({first - std::min(reach, first - stretch_.begin), first}) ||
                       (leading > 1 && leading < turns_ && first <= turn);
    const bool closes = has_outers({marks.back(), std::min(marks.back() + reach, stretch_.end)}) ||
                        (unbroken_turns(marks.rbegin(), marks.rend()) + 1 < turns_ &&
                         marks.back() + turn >= sequence_.launches.size());
    return opens && closes;
  }

  const Sequence& sequence_;
  Stretch stretch_;
  const Cut& inner_;
  const Cut& outer_;
  Position turns_;               // of the inner loop, in one of the outer
  std::vector<bool> is_outers_;  // by name: it is not in the inner loop
};

// Of cuts with about as many steps, keeps the one that explains most. Most steps first.
std::vector<Cut> one_for_each_level(std::vector<Cut> cuts) {
  const auto merit = [](const Cut& cut) {
    return cut.weight * cut.alike / static_cast<double>(cut.marks.size() - cut.warm_up);
  };
  std::ranges::stable_sort(cuts, std::greater(), &Cut::alike);
  std::vector<Cut> levels;
  for (Cut& cut : cuts) {
    if (levels.empty() || 2 * levels.back().alike > 3 * cut.alike) {
      levels.push_back(std::move(cut));
    } else if (merit(cut) > merit(levels.back())) {
      levels.back() = std::move(cut);
    }
  }
  return levels;
}

// How much of an outer loop's weight an inner one must have, to be the one with the steps.
double least_share(const Cut& inner, const Cut& outer) {
  // A program may go through all its phases a few times, as for several sizes.
  if (outer.alike < kManySteps / 2 && !outer.contents.has_optimizer &&
      inner.alike >= 2 * kManySteps && !may_be_a_layer(inner.contents))
    return 0.1;
  // Evaluation can take much of an epoch.
  return inner.contents.has_optimizer ? 0.3 : 0.6;
}

}  // namespace

bool may_be_a_layer(const Contents& turn) {
  return !turn.has_optimizer && turn.uploads + turn.downloads == 0 && !turn.has_wait &&
         turn.kernels <= kMostKernelsInALayer;
}

Cut choose_steps(const Sequence& sequence, Stretch stretch, std::vector<Cut> cuts) {
  const Stretch busiest = std::ranges::max_element(cuts, {}, &Cut::weight)->stretch();
  std::erase_if(cuts, [&](const Cut& cut) {
    return cut.stretch().end <= busiest.begin || cut.stretch().begin >= busiest.end;
  });
  cuts = one_for_each_level(std::move(cuts));
  const Cut& heaviest = *std::ranges::max_element(cuts, {}, &Cut::weight);
  for (auto inner = cuts.begin(); inner != cuts.end(); ++inner) {
    if (inner->weight < least_share(*inner, heaviest) * heaviest.weight) continue;
    const auto has_steps = [&](const Cut& outer) {
      return Nest(sequence, stretch, *inner, outer).has_outer_steps();
    };
    if (std::none_of(inner + 1, cuts.end(), has_steps)) return std::move(*inner);
  }
  return std::move(*std::ranges::max_element(cuts, {}, &Cut::weight));
}

}  // namespace gprof::loops
