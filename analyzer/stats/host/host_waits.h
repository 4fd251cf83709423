// The calls in which a thread waited for the GPU.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct HostWait {
  Span span;  // the part of the call that waited
  Index call = 0;
};

// Waits for a stream, a device or an event, and copies to or from the host that ended before their
// call returned. By their end. O(events), but for sorting.
std::vector<HostWait> host_waits(const Trace& trace);

}  // namespace gprof::analyzer
