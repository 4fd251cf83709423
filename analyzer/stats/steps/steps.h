// The steps of a program's main loop, found from its GPU work alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

enum class StepKind : std::uint8_t {
  kWarmUp,
  kSteady,
  kSlow,  // one of the steady steps, but much longer than most
};

struct Step {
  Span span;      // from its first GPU work to that of the next
  Time own = 0;   // its length, less the profiler's pauses
  Time busy = 0;  // of its GPU
  StepKind kind = StepKind::kSteady;
};

// Of one GPU.
struct Loop {
  Index gpu = 0;
  Index process = 0;
  std::vector<Step> steps;  // by start
  Span steady;              // from the first steady step to the end of the last
  std::uint64_t count = 0;  // these three are of the steady steps, slow ones included
  Time median = 0;
  double busy_share = 0;
};

struct Steps {
  std::vector<Loop> loops;  // none if nothing repeats
  // The rest is of all loops together, and only set if there is one.
  std::uint64_t count = 0;
  Time median = 0;
  double busy_share = 0;
};

}  // namespace gprof::analyzer
