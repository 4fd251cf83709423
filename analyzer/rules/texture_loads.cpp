#include "analyzer/rules/texture_loads.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/text/units.h"
#include "collector/format/further_counters.h"
#include "collector/format/lane_width.h"

namespace gprof::analyzer {
namespace {

// Filtering reads neighbours too, and a warp's tile of a 2-D texture fills its sectors by half.
constexpr double kLeastTextureRatio = 3;

bool is_texture_load(const format::InstructionRecord& instruction) {
  return instruction.traits.kind == format::InstructionKind::kTextureLoad;
}

}  // namespace

std::optional<Finding> find_uncoalesced_texture(const MeasuredKernel& kernel) {
  if (kernel.counters == nullptr) return std::nullopt;
  const std::optional<double> sectors = kernel.counters->further(format::kCounterTextureSectors);
  const std::map<LineKey, Instructions> lines = by_line(kernel.sample, is_texture_load);
  double ideal = 0;
  for (const format::InstructionRecord& each : kernel.sample.instructions) {
    if (is_texture_load(each))
      ideal += lanes_on({&each}) * format::lane_width_of(each) / kBytesInSector;
  }
  if (!sectors || lines.empty() || ideal == 0 || *sectors < kLeastTextureRatio * ideal)
    return std::nullopt;

  // The counter is the whole kernel's, so the line is the one that warps wait for most.
  const Instructions& worst =
      std::ranges::max_element(lines, {}, [&](const auto& line) {
        return std::pair(kernel.waits.caused_by(is_one_of(line.second)), lanes_on(line.second));
      })->second;
  const double all = *sectors + static_cast<double>(kernel.totals.global_traffic().actual);
  const double share = (*sectors - ideal) / all;
  const double needed = kBytesInSector * (all - *sectors + ideal);
  const double dram_kept = needed / std::max(needed, kernel.verdict.dram_bytes.value_or(0));
  const bool is_bound = kernel.verdict.bound == Bound::kMemory;
  const double cost = is_bound ? share : share * (1 - kernel.verdict.headroom());
  return Finding{
      .severity = is_bound ? Severity::kWarning : Severity::kNote,
      .location = location_of(*worst.front()),
      .access = Access::kLoad,
      .ratio = *sectors / ideal,
      .excess_share = share,
      .gain_share = std::min({cost, kernel.verdict.headroom(GpuUnit::kDram, dram_kept),
                              kernel.verdict.headroom(GpuUnit::kIssue)}),
      .title = fmt::format("uncoalesced texture load, {} the sectors it needs",
                           format_ratio(*sectors / ideal)),
      .message = fmt::format(
          "The kernel's texture loads touch {} sectors of 32 bytes, where {} would hold what they "
          "return. The excess is {} of its sectors.{}",
          format_count(capped_count(*sectors)), format_count(capped_count(ideal)),
          format_share(share),
          lines.size() > 1
              ? " That count is not by line; this one has most of the loads or the waits."
              : ""),
      .advice =
          "Let neighbouring threads fetch neighbouring texels. If each uses one value in "
          "several, give those an array of their own; to shrink an image, read a mipmap."};
}

}  // namespace gprof::analyzer
