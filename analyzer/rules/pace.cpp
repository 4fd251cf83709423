#include "analyzer/rules/pace.h"

namespace gprof::analyzer {

bool has_no_busy_unit(const Verdict& verdict) {
  return verdict.busiest && verdict.busy_share(*verdict.busiest) < kPacingUnit;
}

bool waits_for_blocks(const ShapeStats& stats, const format::DeviceInfo& device) {
  constexpr double kFewestWaves = 4;
  constexpr double kMostlyEmpty = 0.4;
  constexpr double kMostCyclesForABlock = 4;  // an H200 starts one in 1.2
  const std::optional<double> achieved = stats.achieved_occupancy();
  const std::optional<GridFill>& fill = stats.verdict.fill;
  if (!has_no_busy_unit(stats.verdict) || !achieved || !stats.occupancy || !fill) return false;
  const double cycles =
      1e-6 * device.clock_khz * static_cast<double>(stats.judged.work_median.value_or(0));
  return fill->warp_share >= kFewestWaves * stats.occupancy->share &&
         *achieved < kMostlyEmpty * stats.occupancy->share && cycles > 0 &&
         cycles < kMostCyclesForABlock * fill->blocks;
}

}  // namespace gprof::analyzer
