// Makes any number of events few enough for one file.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analyzer/queries/lane.h"

namespace gprof::analyzer::html {

// One event of a lane, or several neighbours that are drawn as one.
struct Piece {
  std::size_t first = 0;  // a position in the lane
  std::size_t count = 1;
};

struct Thinning {
  Time resolution = 0;  // events that together take no longer are one piece; 0 if none is merged
  Span whole;           // here no event is merged; invalid if there is no such stretch

  // In order, for as long as `visit` returns true. O(pieces * log events).
  void for_each_piece(const Lane& lane, const std::function<bool(Piece)>& visit) const;
};

// The finest that gives at most `most` pieces, or else one for each lane and a few. Up to half of
// them go to a stretch around `focus`, in which nothing is merged.
Thinning choose_thinning(const std::vector<const Lane*>& lanes, Time focus, std::size_t most);

}  // namespace gprof::analyzer::html
