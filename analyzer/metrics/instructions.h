// A kernel's machine code, with what was counted or sampled at each instruction.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/metrics/kernel_stats.h"

namespace gprof::analyzer {

// It points into the trace.
struct InstructionRow {
  Location location;      // has a line only if the instruction ran or was sampled
  std::string_view sass;  // raw bytes; empty if the trace has no disassembly of it
  const format::InstructionRecord* counts =
      nullptr;  // null if it never ran, or nothing was counted
  StallCounts stalls;
};

// Of the measurement that stands for most time: by function, the kernel's own first, then by
// offset. Empty if the shape has neither source counts nor stalls.
std::vector<InstructionRow> instructions_of(const Trace& trace, const ShapeStats& shape);

}  // namespace gprof::analyzer
