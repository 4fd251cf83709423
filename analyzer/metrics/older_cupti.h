#pragma once

#include <optional>
#include <vector>

#include "analyzer/metrics/not_measured.h"

namespace gprof::analyzer {

// CUDA 12's CUPTI can accept every call under a later driver, and then give no counter or stall
// sample. Says so if the run had that pair, and got none at all.
std::optional<format::Notice> blame_older_cupti(const Trace& trace,
                                                const std::vector<NotMeasured>& missing);

}  // namespace gprof::analyzer
