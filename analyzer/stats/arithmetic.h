// A launch's floating-point operations and its mix of instructions. docs/metrics.md defines them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

struct PrecisionUse {
  std::string_view name;   // stable, for scripts: "fp32", "tensor_bf16"
  std::string_view words;  // "FP32", "BF16 on tensor cores"
  std::optional<double> flops;
  std::optional<double> peak;  // in FLOP/s
};

struct Arithmetic {
  std::vector<PrecisionUse> precisions;  // all of them, always in the same order
  std::optional<double> flops;           // only if every precision is known
  std::optional<double> flops_per_second;
  std::optional<PrecisionUse> main;  // the one with the most operations, unless there is none
};

Arithmetic arithmetic_of(const Trace& trace, const ShapeStats& shape);

// Why its total is unknown, in plain words.
std::string why_no_flops(const Trace& trace, const ShapeStats& shape);

struct InstructionShare {
  std::string_view name;  // stable, for scripts
  std::string_view words;
  std::uint64_t executed = 0;  // by warps
};

struct InstructionMix {
  std::vector<InstructionShare> kinds;  // all of them, always in the same order
  std::uint64_t executed = 0;
  double predicated_off_lanes = 0;  // of a warp's active ones, as a mean over instructions
};

std::optional<InstructionMix> instruction_mix(const Trace& trace, const ShapeStats& shape);

}  // namespace gprof::analyzer
