// What each of the user's lines made the GPU do, and wait for.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/host_events.h"

namespace gprof::analyzer {

struct LineCosts {
  std::uint64_t launches = 0;
  Time gpu = 0;   // its kernels, copies and memsets
  Time wait = 0;  // that its thread waited for the GPU
  Time idle = 0;  // that a GPU had no work while it ran
};

struct HostLine {
  HostPlace place;
  LineCosts all;
  LineCosts steady;  // the part of that in the steady steps
};

struct HostLines {
  std::vector<HostLine> lines;  // the costliest first
  // Of all kernels, and of those that have a line. Unknown without stacks.
  std::optional<Time> kernel_time;
  std::optional<Time> placed_kernel_time;
};

}  // namespace gprof::analyzer
