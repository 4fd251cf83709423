// atomic-contention: many threads update one address, and each must wait for the one before.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/atomics.h"
#include "analyzer/rules/pace.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kContentionForWarning = 0.25;
constexpr double kContentionForNote = 0.1;

std::string way_to_fewer_atomics(const MeasuredKernel& kernel, const ContendedLine& line) {
  if (line.is_shared) {
    return "No padding helps: it is one word. Combine the values within the warp first, with "
           "__shfl_xor_sync or, where lanes differ in address, cg::labeled_partition and "
           "cg::reduce, and let one lane do the atomic.";
  }
  const double requests = sum_of(line.instructions, &format::InstructionRecord::executed);
  const double sectors = sum_of(line.instructions, &format::InstructionRecord::sectors);
  const double blocks = volume(kernel.shape.grid) * kernel.sample.launches;
  const double warps = static_cast<double>(kernel.sample.instructions.front().executed);
  const bool is_spread = sectors > 1.5 * requests && line.in_a_warp < kWarpSize / 2.0;
  const bool is_in_order =
      sectors <= sum_of(line.instructions, &format::InstructionRecord::ideal_sectors);
  if (line.updates <= blocks ||
      (is_spread && is_in_order && line.in_a_warp < 2 && requests <= warps)) {
    return "Each block already updates an address just once. Launch fewer blocks, such as two of "
           "1,024 threads for each SM, and let each gather more of the data first, in a "
           "grid-stride loop.";
  }
  if (is_spread) {
    return "Give each block its own copy of these counters in shared memory, and add that to the "
           "global ones once, at its end. Launch few blocks, such as two of 1,024 threads for each "
           "SM, in a grid-stride loop.";
  }
  return "Combine the values first: within the warp with __shfl_xor_sync, and then within the "
         "block in shared memory, so that one thread does one atomic for all that share the "
         "address.";
}

std::string contention_in_words(const ContendedLine& line) {
  if (line.tries >= 2) {
    return fmt::format(
        "Each is a loop of compare-and-swap, which takes {:.3g} tries because others change the "
        "word meanwhile.",
        line.tries);
  }
  if (line.in_a_warp >= 4)
    return fmt::format("{:.0f} or more of a warp's lanes update one address, in turn.",
                       line.in_a_warp);
  return "They go to a few addresses, which serve them one at a time.";
}

std::vector<Finding> find_atomic_contention(const MeasuredKernel& kernel) {
  std::vector<Finding> findings;
  for (const ContendedLine& line : contended_lines(kernel)) {
    // The retries are instructions too.
    const double room = kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kTensor, GpuUnit::kFp64});
    const double gain = std::min(
        {line.share, room, line.tries >= 2 ? 1 : kernel.verdict.headroom(GpuUnit::kIssue)});
    if (gain < kContentionForNote) continue;
    const Location location = location_of(*line.instructions.front());
    const double turns = std::max(line.in_a_warp, line.tries);
    findings.push_back(
        {.severity = gain >= kContentionForWarning ? Severity::kWarning : Severity::kNote,
         .location = location,
         .access = line.is_shared ? Access::kShared : Access::kAtomic,
         .ratio = turns >= 4 ? std::optional(turns) : std::nullopt,
         .excess_share = std::min(1.0, line.share),
         .gain_share = gain,
         .title = "atomics queue for the same address",
         .message = fmt::format("{} makes {} in {} memory. {}", subject_of(location),
                                counted(capped_count(line.updates), "atomic update"),
                                line.is_shared ? "shared" : "global", contention_in_words(line)),
         .advice = way_to_fewer_atomics(kernel, line)});
  }
  return findings;
}

}  // namespace

extern const Rule kAtomicContentionRule = {.id = "atomic-contention",
                                           .judge_lines = find_atomic_contention};

}  // namespace gprof::analyzer
