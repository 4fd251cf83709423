// Which lines hold device memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/host_events.h"

namespace gprof::analyzer {

struct MemoryLine {
  HostPlace place;
  std::optional<std::uint64_t> growth_per_step;  // unknown without steps
  std::uint64_t at_end = 0;                      // of the last step, or of the GPU's work
  std::optional<std::uint64_t> at_refusal;       // when memory first ran out
};

struct HeldMemory {
  std::vector<MemoryLine> lines;  // most bytes first
  bool ran_out = false;
};

}  // namespace gprof::analyzer
