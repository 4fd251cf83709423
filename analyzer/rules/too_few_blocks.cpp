// too-few-blocks: a launch has too few blocks or threads to fill the GPU.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/pace.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kMostOfFewWarps = 0.6;  // of those that would fit
constexpr double kMostOfFewSms = 0.8;

// Whether its threads go round a loop, whose trips more threads could share.
bool has_work_to_share(const LaunchedKernel& kernel) {
  return kernel.counts != nullptr &&
         std::ranges::any_of(kernel.counts->instructions, [&](const auto& each) {
           return each.sectors > 0 &&
                  each.executed / 2 >= kernel.counts->instructions.front().executed;
         });
}

std::optional<Finding> find_too_few_blocks(const LaunchedKernel& kernel) {
  const GridFill& fill = kernel.fill;
  const std::optional<Bound> bound = kernel.verdict.bound;
  if (kernel.shares_gpu) return std::nullopt;
  // More threads can't help beyond those that fit, nor where they keep their SMs busy.
  const double fits = kernel.stats.occupancy ? kernel.stats.occupancy->share : 1;
  const bool is_busy = bound == Bound::kMemory || bound == Bound::kCompute;
  const double used = is_busy ? fill.sm_share : std::min(fill.sm_share, fill.warp_share / fits);
  const bool is_tiny = fill.is_small() && used <= 0.5 && !is_busy;
  const bool has_margin =
      is_busy ? used <= kMostOfFewSms : used <= kMostOfFewWarps && has_no_busy_unit(kernel.verdict);
  if (!is_tiny && !(has_margin && has_work_to_share(kernel))) return std::nullopt;

  const bool idle_sms = fill.sm_share < 1;
  const std::string blocks = counted(capped_count(fill.blocks), "block");
  const std::string threads = counted(capped_count(fill.threads), "thread");
  const double room = 1.0 * kernel.device.sm_count * kernel.device.max_threads_per_sm;
  return Finding{
      // Without counters, a few warps on every SM may still be keeping it busy.
      .severity = (bound || has_margin) && !is_busy ? Severity::kWarning : Severity::kNote,
      .ratio = 1 / used,
      .excess_share = 1 - used,
      .gain_share = std::min(1 - used, kernel.verdict.headroom()),
      .title =
          idle_sms
              ? fmt::format("too few blocks, {} for {} SMs", fill.blocks, kernel.device.sm_count)
              : fmt::format("too few threads, {} of what the GPU holds", format_share(used)),
      .message = fmt::format(
          "The launch has {} in {}. This GPU has {} SMs, and can hold {} threads at once.{}",
          threads, blocks, kernel.device.sm_count, format_count(capped_count(room)),
          idle_sms ? fmt::format(" A block runs on one SM, so {} of them have nothing to do.",
                                 kernel.device.sm_count - fill.blocks)
                   : ""),
      .advice =
          is_tiny || !kernel.stats.occupancy
              ? "Most of the GPU is unused. Give each thread less, such as one element and not a "
                "whole row, and size the grid from the data: (n + 255) / 256 blocks of 256."
              : fmt::format("Launch {} blocks, which is {} for each SM, or a multiple of that, "
                            "and give each thread fewer trips of its loop.",
                            format_count(std::uint64_t{kernel.stats.occupancy->blocks_per_sm} *
                                         kernel.device.sm_count),
                            kernel.stats.occupancy->blocks_per_sm)};
}

}  // namespace

extern const Rule kTooFewBlocksRule = {
    .id = "too-few-blocks", .judge_launch = find_too_few_blocks, .judges_debug_builds = true};

}  // namespace gprof::analyzer
