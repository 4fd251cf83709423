// exposed-loads: a tiled loop waits for each tile to come, with no arithmetic to do meanwhile.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kLeastTileWaits = 0.12;   // of the warps' time
constexpr double kLeastArithmetic = 0.5;   // of the instructions; less could not hide the loads
constexpr std::uint64_t kFewestTiles = 8;  // for each block

std::vector<Finding> find_exposed_loads(const MeasuredKernel& kernel) {
  const std::vector<format::InstructionRecord>& code = kernel.sample.instructions;
  double products = 0;
  for (const format::InstructionRecord& each : code) {
    if (each.traits.kind == format::InstructionKind::kMultiplyAdd)
      products += static_cast<double>(each.executed);
  }
  if (!kernel.verdict.busiest || products == 0 ||
      products < kLeastArithmetic * static_cast<double>(kernel.totals.executed)) {
    return {};
  }
  // An access to shared memory that has no result is a store.
  const auto fills_a_tile = [&](const format::InstructionRecord& each) {
    return each.wavefronts > 0 && each.sectors == 0 && each.traits.holds == 0 &&
           each.executed / kFewestTiles >= code.front().executed;
  };
  const double share = kernel.waits.share_at("long_scoreboard", fills_a_tile).value_or(0);
  const double gain = std::min(share, kernel.verdict.headroom());
  if (gain < kLeastTileWaits) return {};
  const std::map<LineKey, Instructions> lines = by_line(kernel.sample, fills_a_tile);
  const Instructions& worst =
      std::ranges::max_element(lines, {}, [&](const auto& line) {
        return kernel.waits.share_at("long_scoreboard", is_one_of(line.second));
      })->second;
  return {{.severity = Severity::kNote,
           .location = location_of(*worst.front()),
           .excess_share = share,
           .gain_share = gain,
           .title = "each tile is loaded only when it is needed",
           .message = fmt::format(
               "Warps spend {} of their time at stores to shared memory, waiting for the values to "
               "come from global memory. The block's arithmetic can't start until they have.",
               format_share(share)),
           .advice =
               "Load the next tile into registers before you compute on this one, and store it "
               "to shared memory afterwards."}};
}

}  // namespace

extern const Rule kExposedLoadsRule = {.id = "exposed-loads", .judge_lines = find_exposed_loads};

}  // namespace gprof::analyzer
