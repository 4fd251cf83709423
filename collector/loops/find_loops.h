// The loops of a sequence, one after another.
#pragma once

#include <vector>

#include "collector/loops/sequence.h"

namespace gprof::loops {

struct FoundLoop {
  std::vector<Position> bounds;  // where each step begins, and then where the last one ends
  Position warm_up = 0;          // how many of the first steps
  Stretch typical;               // as many launches as a step has, though not from its beginning

  [[nodiscard]] Position steps() const { return static_cast<Position>(bounds.size() - 1); }
  [[nodiscard]] Stretch step(Position nth) const { return {bounds[nth], bounds[nth + 1]}; }
  [[nodiscard]] Stretch steady() const { return {bounds[warm_up], bounds.back()}; }
};

// In order and apart. Of very many, only the heaviest. O(launches).
std::vector<FoundLoop> find_loops(const Sequence& sequence);

}  // namespace gprof::loops
