// Where the time of a steady step goes.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

// Of all loops together.
std::uint64_t steady_steps(const Steps& steps);

struct StepPart {
  std::optional<IdleCause> cause;  // none for the time in which the GPU is busy
  Time time = 0;                   // in a mean steady step
  double share = 0;
};

// The busy time, and then the idle time by cause, most first. None without steady steps.
std::vector<StepPart> step_parts(const Analysis& analysis);

// Of the loops whose steps are kept, the one that sets the pace. `steps` must have one.
const Loop& slowest_loop(const Steps& steps);

}  // namespace gprof::analyzer
