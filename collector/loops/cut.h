// A sequence cut at each occurrence of an anchor: one guess at a loop.
#pragma once

#include <optional>
#include <vector>

#include "collector/loops/anchors.h"

namespace gprof::loops {

// What a stretch of launches holds.
struct Contents {
  Position kernels = 0;
  Position uploads = 0;
  Position downloads = 0;
  bool has_trials = false;
  bool has_optimizer = false;
  bool has_wait = false;
  double weight = 0;
  std::uint64_t names = 0;  // these two are sums of scrambled()
  std::uint64_t forms = 0;

  // A briefer step would be found in too much else.
  [[nodiscard]] bool is_distinctive() const { return kernels >= 8; }
};

Contents contents_of(const Sequence& sequence, Stretch stretch);

inline constexpr Position kManySteps = 10;

struct Cut {
  std::vector<Position> marks;  // one in each step
  Position warm_up = 0;         // the first so many steps do all that the others do, and much more
  Position tail = 0;            // how many launches of a step come from its mark on
  Stretch typical;              // from one mark to the next
  Contents contents;            // of that
  Position alike = 0;           // the steps that are like the typical one
  double weight = 0;            // of those
  double other_weight = 0;      // of the other steps, but for the warm-up

  [[nodiscard]] Stretch stretch() const { return {marks[warm_up], marks.back() + tail}; }
};

// The heaviest run of steps that are mostly alike; nothing if there is none. O(the stretch).
std::optional<Cut> cut_at(const Sequence& sequence, Stretch stretch, Anchor anchor);

// Where its anchor also runs between the steps, as in an evaluation: a cut at one that does so
// less.
std::optional<Cut> purer_cut(const Sequence& sequence, Stretch stretch, const Cut& cut);

}  // namespace gprof::loops
