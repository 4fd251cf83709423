// The counters that take further passes, on each chip. format/further_counters.h names them.
#pragma once

#include <string>

#include "collector/cuda/metric_group.h"

namespace gprof::cuda {

enum class FurtherGroup {
  kUnits,   // the units that the first pass does not read, and the traffic above DRAM
  kTensor,  // the tensor cores' operations, by type
};

// Without what the chip lacks. Throws Error.
MetricGroup further_group(const std::string& chip, FurtherGroup which);

// Either group's values, under the names that a trace uses.
MetricValues as_further_counters(const MetricValues& values);

}  // namespace gprof::cuda
