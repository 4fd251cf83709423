// What a reader must know of some kernels before trusting any figure of theirs.
#pragma once

#include <vector>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

// Faults, debug builds and launches from the device, in that order.
std::vector<format::Notice> kernel_notices(const Trace& trace,
                                           const std::vector<KernelStats>& kernels);

}  // namespace gprof::analyzer
