// Reading a stack, given its innermost frame. Each takes kNone too, and is O(depth).
#pragma once

#include <optional>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// The innermost frame of the user's own code, or kNone.
Index user_frame(const Trace& trace, Index frame);
// The innermost frame of that kind, or kNone.
Index innermost(const Trace& trace, Index frame, format::FrameKind kind);

HostPlace place_of(const Trace& trace, const Frame& frame);
std::optional<HostPlace> user_place(const Trace& trace, Index frame);

bool operator<(const HostPlace& one, const HostPlace& other);

}  // namespace gprof::analyzer
