// Runs the kept and the edited kernel on the same inputs, and compares what they leave in memory.
#pragma once

#include <functional>

#include "collector/trial/bench.h"

namespace gprof::trial {

struct Verdict {
  Outcome outcome = kCannotRun;
  bool can_be_timed = false;  // both kernels have run to their end
  std::string text;           // whole lines
};

// A kernel may fault, or hang until the process is ended. So before each launch, `save` gets the
// verdict that holds if that happens, and its last call has the real one.
void compare_outputs(Bench& bench, const Options& options, double limit_seconds,
                     const std::function<void(const Verdict&)>& save);

}  // namespace gprof::trial
