// local-memory: registers spill, or a thread's arrays live in memory.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/rules/rules.h"
#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/stats/addresses/block_lanes.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Of the kernel's instructions.
constexpr double kLocalShareForWarning = 0.05;
constexpr double kLocalShareForNote = 0.02;
// More than the slow paths of sinf() and the like set aside, and never touch.
constexpr std::uint32_t kNotableLocalBytes = 64;

constexpr const char* kLocalAdvice =
    "Local memory is as slow as global. Index a thread's arrays only by constants, as in a fully "
    "unrolled loop. If nvcc -Xptxas -v reports spills, allow more registers or keep fewer values.";

std::vector<Finding> find_local_accesses(const MeasuredKernel& kernel) {
  // printf takes its arguments through local memory.
  if ((kernel.launch.flags & format::LaunchShape::kPrints) != 0 &&
      kernel.launch.local_bytes_per_thread < kNotableLocalBytes) {
    return {};
  }
  const auto local = static_cast<double>(kernel.totals.local_accesses);
  const InstructionEstimate all =
      kernel.totals.memory_only
          ? estimate_instructions(kernel.sample.blocks).value_or(InstructionEstimate{})
          : InstructionEstimate{static_cast<double>(kernel.totals.executed)};
  if (all.executed == 0 || all.has_unseen_loop) return {};
  const double share = std::min(1.0, local / all.executed);
  if (local == 0 || share < kLocalShareForNote) return {};

  // Spills are scattered over a kernel and have one cure, so only the worst line is named.
  std::map<LineKey, double> of_line;
  for (const format::InstructionRecord& instruction : kernel.sample.instructions) {
    of_line[line_key(instruction)] += static_cast<double>(instruction.local_accesses);
  }
  const format::InstructionRecord& worst =
      *std::ranges::max_element(kernel.sample.instructions, {}, [&](const auto& instruction) {
        return std::pair(of_line[line_key(instruction)], instruction.local_accesses);
      });
  double others = 0;
  for (const Traffic& traffic : kernel.totals.by_access)
    others += static_cast<double>(traffic.requests);
  const double of_memory = local / (local + others);
  const std::uint32_t bytes = kernel.launch.local_bytes_per_thread;
  return {
      {.severity = share >= kLocalShareForWarning ? Severity::kWarning : Severity::kNote,
       .location = location_of(worst),
       .ratio = others > 0 ? std::optional((local + others) / others) : std::nullopt,
       .excess_share = of_memory,
       .gain_share = std::min({of_memory, kernel.verdict.headroom(GpuUnit::kIssue, 1 - share),
                               kernel.verdict.headroom({GpuUnit::kTensor, GpuUnit::kFp64})}),
       .title = fmt::format("local memory, {} of the memory accesses", format_share(of_memory)),
       .message = fmt::format(
           "Warps load or store local memory {}: {} of the kernel's instructions. {} makes {} of "
           "them. Each thread has {}{}.",
           counted(kernel.totals.local_accesses, "time"),
           (kernel.totals.memory_only ? "about " : "") + format_share(share),
           subject_of(location_of(worst)), format_share(of_line[line_key(worst)] / local),
           counted(kernel.launch.registers_per_thread, "register"),
           bytes > 0 ? " and " + format_bytes(bytes) + " of local memory" : ""),
       .advice = kLocalAdvice}};
}

std::optional<Finding> find_local_bytes(const LaunchedKernel& kernel) {
  const std::uint32_t bytes = kernel.launch.local_bytes_per_thread;
  if (!kernel.stats.source_samples.empty() || bytes < kNotableLocalBytes) return std::nullopt;
  return Finding{.severity = Severity::kNote,
                 .title = fmt::format("{} of local memory a thread", format_bytes(bytes)),
                 .message = fmt::format("Each thread has {} of local memory, beside {}. How often "
                                        "it is used, and so what it costs, was not measured.",
                                        format_bytes(bytes),
                                        counted(kernel.launch.registers_per_thread, "register")),
                 .advice = kLocalAdvice};
}

}  // namespace

extern const Rule kLocalMemoryRule = {
    .id = "local-memory", .judge_lines = find_local_accesses, .judge_launch = find_local_bytes};

}  // namespace gprof::analyzer
