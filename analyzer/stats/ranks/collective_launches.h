// One process's launches of NCCL's kernels, before they are matched with those of other ranks.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/ranks/collectives.h"

namespace gprof::analyzer {

// Each number is 0 where it is unknown.
struct CollectiveLaunch {
  Span span;
  Time exposed = 0;  // nothing computed on its GPU, and no earlier collective ran
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  std::uint64_t sequence = 0;
  std::uint32_t ranks = 0;
  format::CollectiveKind kind = format::CollectiveKind::kUnknown;
  bool bytes_of_one_rank = false;
  Index stream = 0;
};

// What one process launched on one GPU. NCCL calls that a rank.
struct Participant {
  Index process = 0;
  Index gpu = 0;
  std::vector<CollectiveLaunch> launches;  // the timed ones, by start
  Pace pace;                               // only if it sends
};

// None unless the trace says when its work ran. O(launches).
std::vector<Participant> collective_launches(const Trace& trace);

}  // namespace gprof::analyzer
