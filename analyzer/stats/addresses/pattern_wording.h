// Words, and a picture in text, for an address pattern. All of it is safe to show.
#pragma once

#include <string>
#include <vector>

#include "analyzer/stats/addresses/pattern.h"

namespace gprof::analyzer {

// "Lanes are 4,096 bytes apart, as down a column of a row-major array."
std::string describe_pattern(const Pattern& pattern);

// "32 sectors, with 128 of 1,024 bytes used"
std::string describe_cost(const WarpAccess& access);

// Two lines of at most 76 columns: the picture, and how to read it.
std::vector<std::string> draw_access(const WarpAccess& access);

}  // namespace gprof::analyzer
