// What sets a kernel's pace, as far as several rules need to know.
#pragma once

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

// A unit this busy can set a kernel's pace.
inline constexpr double kPacingUnit = 0.6;

// Whether the counters were read, and show no unit that sets the pace.
bool has_no_busy_unit(const Verdict& verdict);

// Whether the SMs stand mostly empty because blocks end faster than the GPU can start them.
bool waits_for_blocks(const ShapeStats& stats, const format::DeviceInfo& device);

}  // namespace gprof::analyzer
