// Which of several nested loops has the steps: not a model's layers, and not its epochs.
#pragma once

#include <vector>

#include "collector/loops/cut.h"

namespace gprof::loops {

inline constexpr Position kMostLayers = 128;

// It is not very long, and neither updates weights nor deals with the host.
bool may_be_a_layer(const Contents& turn);

// Of cuts of about one stretch, of which there is at least one.
Cut choose_steps(const Sequence& sequence, Stretch stretch, std::vector<Cut> cuts);

}  // namespace gprof::loops
