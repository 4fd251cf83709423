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
  SpanSet spared;       // here no event is merged
  Span whole;           // the part of that around the focus; invalid if there is none

  // In order, for as long as `visit` returns true. O(pieces * log events).
  void for_each_piece(const Lane& lane, const std::function<bool(Piece)>& visit) const;
};

// What a reader is led to.
struct Sights {
  Time focus = 0;
  std::vector<Span> linked;  // what the page links to, the most important first
};

// The finest that gives at most `most` pieces, or else one for each lane and a few. Up to half of
// them go to a stretch around the focus, and an eighth to as many of the sights as fit.
Thinning choose_thinning(const std::vector<const Lane*>& lanes, const Sights& sights,
                         std::size_t most);

}  // namespace gprof::analyzer::html
