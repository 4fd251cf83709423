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
  std::uint64_t at_end = 0;                      // at its process's last launch
  bool may_be_more = false;                      // since a pool's young blocks are missing then
  std::optional<std::uint64_t> at_refusal;       // when memory ran out
};

// The request that found the GPU's memory full.
struct MemoryRefusal {
  std::optional<HostPlace> place;
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint64_t> held;          // by its process on that GPU, with or without a line
  std::optional<std::uint64_t> unattributed;  // the part of that without one
  std::optional<std::uint64_t> cached;        // reserved by a pool, and not handed out
  Index process = 0;
  Index gpu = 0;
  bool went_on = false;  // the program caught the error, and launched more work
};

struct HeldMemory {
  std::vector<MemoryLine> lines;  // most bytes first
  std::optional<MemoryRefusal> refusal;
};

}  // namespace gprof::analyzer
