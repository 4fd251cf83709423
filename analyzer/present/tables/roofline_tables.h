// The tables inside a kernel's row that hold its arithmetic and its traffic.
#pragma once

#include "analyzer/present/table.h"
#include "analyzer/stats/memory_levels.h"

namespace gprof::analyzer {

Table live_record(const ShapeStats& shape);
Table memory_record(const MemoryTraffic& traffic);
Table roofline_table(const Roofline& levels);

}  // namespace gprof::analyzer
