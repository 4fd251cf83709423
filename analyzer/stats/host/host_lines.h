// What each of the user's lines made the GPU do, and wait for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/host_events.h"
#include "analyzer/stats/host/idle_gaps.h"

namespace gprof::analyzer {

struct LineCosts {
  std::uint64_t launches = 0;
  Time gpu = 0;                 // its kernels, copies and memsets
  Time wait = 0;                // that its thread waited for the GPU
  Time idle = 0;                // that a GPU had no work while it ran
  std::uint64_t estimates = 0;  // pieces of work in `gpu` whose times are those

  void add(const LineCosts& more) {
    add_capped(launches, more.launches);
    add_capped(gpu, more.gpu);
    add_capped(wait, more.wait);
    add_capped(idle, more.idle);
    estimates += more.estimates;
  }
};

struct HostLine {
  HostPlace place;
  LineCosts all;
  LineCosts steady;                     // the part of that in the steady steps
  std::string operation;                // the operator with most of its GPU time; empty if unknown
  std::optional<IdleCause> idle_cause;  // of most of its idle time
};

// The time of the launches of one shape from one line.
struct ShapeLine {
  Index shape = 0;
  Index line = 0;  // in HostLines::lines
  Time time = 0;
  std::string operation;
};

struct HostLines {
  std::vector<HostLine> lines;  // the costliest first
  std::vector<ShapeLine> shapes;
  // Of all kernels, and of those that have a line. Unknown without stacks.
  std::optional<Time> kernel_time;
  std::optional<Time> placed_kernel_time;
};

}  // namespace gprof::analyzer
