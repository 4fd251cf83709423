// Name tags for launches too thin to hold their own names. No Qt.
#pragma once

#include <vector>

namespace gprof::gui {

struct TagPlace {
  double wanted = 0;  // its left edge, if nothing were in the way
  double width = 0;
};

// The left edge of each tag, given from left to right: in order, `gap` apart, within 0 to `room`,
// and as near as can be to where they want to be. Empty if they do not fit. O(tags).
std::vector<double> spread_tags(const std::vector<TagPlace>& tags, double room, double gap);

}  // namespace gprof::gui
