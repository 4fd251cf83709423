// --metrics and --list-metrics: today's names, and nvprof's.
#pragma once

#include <string>
#include <vector>

#include "collector/cuda/metric_formula.h"

namespace gprof::launcher {

// Each with its formula, which is empty if today's chips have no equivalent.
const std::vector<cuda::MetricRequest>& nvprof_metrics();

// Throws Failure for a name that can't be a metric on any chip.
std::vector<cuda::MetricRequest> resolve_metrics(const std::vector<std::string>& names);

// Empty if the chip has them all. CUPTI must be loaded.
std::string find_missing_metric(const std::string& chip,
                                const std::vector<cuda::MetricRequest>& requests);

// For the first GPU, if `chip` is empty. Throws.
void print_metrics(const std::string& cupti, std::string chip);

}  // namespace gprof::launcher
