// What the host did: its stacks, its threads' samples, and the device memory that it asked for.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

// One function in the tree of a host's call stacks. A backward operator's caller is the frame that
// ran its forward one.
struct Frame {
  Index caller = kNone;
  Index function = 0;  // these two are in Trace::texts; the name is demangled
  Index file = 0;
  std::uint32_t line = 0;  // 0 if unknown
  format::FrameKind kind = format::FrameKind::kUnknown;
  bool is_users = false;  // outside installed packages, the toolkit and system libraries
};

// A frame by value, for what outlives the events. The strings are raw bytes.
struct HostPlace {
  std::string file;
  std::uint32_t line = 0;
  std::string function;

  bool operator==(const HostPlace&) const = default;
};

// What a thread did for a while, as seen from outside.
struct HostSample {
  Span span;
  Index thread = 0;
  Index frame = kNone;  // the innermost
  format::HostState state = format::HostState::kUnknown;
};

// Device memory that one line held.
struct HeldBlock {
  Span span;  // until its process ends, if it was never released
  std::uint64_t bytes = 0;
  Index process = 0;
  Index gpu = 0;
  Index frame = kNone;
  bool is_pooled = false;  // from a framework's allocator, of whose blocks only some are recorded
  bool is_released = true;
};

// A request for device memory that failed. All blocks held at that time are recorded.
struct RefusedBlock {
  Time time = 0;
  std::uint64_t bytes = 0;  // 0 if unknown
  Index process = 0;
  Index gpu = 0;
  Index frame = kNone;
  bool is_pooled = false;
  std::uint64_t reserved = 0;  // by that pool, in use or not; 0 if unknown
};

}  // namespace gprof::analyzer
