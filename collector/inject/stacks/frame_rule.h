// How to get from a function's frame to its caller's, as its binary's .eh_frame tells.
#pragma once

#include <cstdint>

#include "collector/inject/stacks/loaded_binary.h"

namespace gprof::inject {

// The CFA, in DWARF's word, is the caller's stack pointer.
struct FrameRule {
  enum class Cfa : std::uint8_t {
    kUnknown,  // also for the outermost frame
    kFromStackPointer,
    kFromFramePointer,
    kStoredNearFramePointer,  // in a function that aligns its stack
  };
  enum class Saved : std::uint8_t { kUnchanged, kNearCfa, kNearFramePointer, kLost };

  std::int32_t cfa_offset = 0;
  std::int32_t return_offset = 0;  // from the CFA to the return address
  std::int32_t frame_pointer_offset = 0;
  Cfa cfa = Cfa::kUnknown;
  Saved frame_pointer = Saved::kUnchanged;
};

// For a frame that is at the instruction which holds `address`. Slow.
FrameRule frame_rule_at(const LoadedBinary& binary, Address address);

}  // namespace gprof::inject
