// Gives each shape the measurements that speak for its launches.
#pragma once

#include <vector>

#include "analyzer/stats/shape_launches.h"

namespace gprof::analyzer {

// Counters, source counts and stalls, with how much of the shape's time each covers.
void add_measurements(const Trace& trace, const LaunchTotals& launches,
                      std::vector<ShapeLaunches>& shapes);

}  // namespace gprof::analyzer
