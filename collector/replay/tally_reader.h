// Turns what the patches counted into the trace's records. Needs no GPU.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/cubin/probes.h"
#include "collector/cuda/source_session.h"
#include "collector/replay/sanitizer.h"
#include "collector/replay/tally.h"

namespace gprof::replay {

struct HostTally {
  std::unique_ptr<Tally::Sums> sums;
  std::vector<Tally::Example> examples;
};

struct PatchedFunction {
  std::string name;
  CodeRange range;
  std::vector<cubin::ProbedBlock> blocks;  // with none, only memory instructions are counted
};

// `functions` are the kernel, and then those that it may call. Nothing unless the tally counts
// exactly `warps` warps.
std::optional<std::vector<cuda::FunctionCounts>> read_tally(
    const HostTally& tally, const std::vector<PatchedFunction>& functions, std::uint64_t warps);

}  // namespace gprof::replay
