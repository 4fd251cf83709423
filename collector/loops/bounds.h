// Where a loop's steps begin, which is seldom at their marks.
#pragma once

#include "collector/loops/cut.h"
#include "collector/loops/find_loops.h"

namespace gprof::loops {

// It stays within `stretch`. O(its launches).
FoundLoop loop_of(const Sequence& sequence, Stretch stretch, Cut cut);

}  // namespace gprof::loops
