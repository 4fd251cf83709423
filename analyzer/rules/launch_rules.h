// The rules that blame how a kernel is launched. They need only the trace; counters sharpen them.
#pragma once

#include <optional>

#include "analyzer/metrics/kernel_stats.h"
#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// One shape whose launches are described, and long enough for their shape to matter.
struct LaunchedKernel {
  const Shape& shape;
  const ShapeStats& stats;
  const format::DeviceInfo& device;
  const format::LaunchShape& launch;
  const Verdict& verdict;
  GridFill fill;
  // Other kernels ran beside it, or it waits for something: SMs that it leaves free are no loss.
  bool shares_gpu = false;
};

std::optional<Finding> find_too_few_blocks(const LaunchedKernel& kernel);
std::optional<Finding> find_low_occupancy(const LaunchedKernel& kernel);
std::optional<Finding> find_partial_warps(const LaunchedKernel& kernel);
std::optional<Finding> find_tail_wave(const LaunchedKernel& kernel);
std::optional<Finding> find_local_bytes(const LaunchedKernel& kernel);

}  // namespace gprof::analyzer
