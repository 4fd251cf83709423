// Turns what the patches counted into the trace's records. Needs no GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/addresses/patched_launch.h"
#include "collector/inject/measure/result_writer.h"

namespace gprof::addresses {

struct LoadedFunction {
  std::string name;
  CodeRange range;
};

struct KernelCode {
  std::uint32_t cubin_crc = 0;
  std::string_view cubin;                 // empty if it was not kept; there are then no blocks
  std::vector<LoadedFunction> functions;  // the kernel first, then those that it may call
};

// For a tally that has not overflowed. Nothing unless it counts exactly `warps` warps.
std::optional<inject::AddressCounts> read_tally(const HostTally& tally, const KernelCode& code,
                                                std::uint64_t warps);

}  // namespace gprof::addresses
