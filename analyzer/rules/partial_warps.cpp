// partial-warps: the block size leaves lanes of each block's last warp unused.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/pace.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kUnusedLanesForWarning = 0.25;
constexpr double kUnusedLanesForNote = 0.1;

std::optional<Finding> find_partial_warps(const LaunchedKernel& kernel) {
  // A launch that small needs more threads of any kind, which is too-few-blocks.
  if (kernel.fill.sm_share <= 0.5) return std::nullopt;
  const std::uint64_t threads = resources_of(kernel.launch).threads_per_block;
  const std::uint64_t lanes = (threads + kWarpSize - 1) / kWarpSize * kWarpSize;
  const double unused = static_cast<double>(lanes - threads) / static_cast<double>(lanes);
  if (unused < kUnusedLanesForNote) return std::nullopt;
  // Then the time goes by the number of blocks.
  constexpr double kFullBlock = 256;
  const bool waits = waits_for_blocks(kernel.stats, kernel.device);
  const double loss =
      waits ? std::max(unused, 1 - static_cast<double>(threads) / kFullBlock) : unused;
  return Finding{
      .severity = unused >= kUnusedLanesForWarning ? Severity::kWarning : Severity::kNote,
      .ratio = static_cast<double>(lanes) / static_cast<double>(threads),
      .excess_share = unused,
      .gain_share = std::min(loss, kernel.verdict.headroom(GpuUnit::kDram)),
      .title = fmt::format("blocks of {} leave {} of lanes unused", counted(threads, "thread"),
                           format_share(unused)),
      .message =
          fmt::format("Threads run in warps of 32, so a block of {} takes {} lanes, and {} of them "
                      "never work.{}",
                      counted(threads, "thread"), lanes, lanes - threads,
                      waits ? " These blocks also end faster than the GPU can start them." : ""),
      .advice =
          kernel.shape.block[1] > 1
              ? "Use blocks of 256 threads, such as 32 by 8 or 16 by 16."
              : "Make the number of threads in a block a multiple of 32; 128 or 256 suits most "
                "kernels."};
}

}  // namespace

extern const Rule kPartialWarpsRule = {
    .id = "partial-warps", .judge_launch = find_partial_warps, .judges_debug_builds = true};

}  // namespace gprof::analyzer
