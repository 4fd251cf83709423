// serial-bulk-copies: each thread asks for a small bulk copy, and a warp starts them one by one.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kLongestLaneLoop = 12;  // instructions
constexpr std::uint64_t kLeastLaneTrips = 8;
constexpr double kLaneLoopForWarning = 0.25;  // of the warps' time

// Only a whole warp can start a bulk copy, so for each lane's own the compiler makes a short loop
// with every lane active. Empty if the copy is in no such loop.
Instructions loop_over_lanes(const SourceSample& sample, const format::InstructionRecord& copy) {
  const std::vector<format::InstructionRecord>& code = sample.instructions;
  std::size_t first = &copy - code.data();
  std::size_t end = first + 1;
  while (first > 0 && code[first - 1].executed == copy.executed) --first;
  while (end < code.size() && code[end].executed == copy.executed) ++end;
  if (first == 0 || end - first > kLongestLaneLoop) return {};
  const format::InstructionRecord& entry = code[first - 1];
  const auto copies = static_cast<double>(copy.executed);
  const bool has_one_for_each_lane =
      std::abs(copies - static_cast<double>(entry.thread_executed)) <= copies / 4;
  if (!has_one_for_each_lane || copy.executed / kLeastLaneTrips < entry.executed ||
      copy.thread_executed / kLeastLaneTrips < copy.executed) {
    return {};
  }
  Instructions loop;
  for (std::size_t at = first; at < end; ++at) loop.push_back(&code[at]);
  return loop;
}

std::vector<Finding> find_serial_bulk_copies(const MeasuredKernel& kernel) {
  const auto is_bulk = [](const format::InstructionRecord& each) {
    return each.traits.kind == format::InstructionKind::kBulkCopy;
  };
  std::vector<Finding> findings;
  for (const auto& [key, copies] : by_line(kernel.sample, is_bulk)) {
    Instructions loops;
    double started = 0;
    for (const format::InstructionRecord* copy : copies) {
      const Instructions loop = loop_over_lanes(kernel.sample, *copy);
      loops.insert(loops.end(), loop.begin(), loop.end());
      if (!loop.empty()) started += static_cast<double>(copy->executed);
    }
    if (loops.empty()) continue;
    const double executed = sum_of(loops, &format::InstructionRecord::executed) /
                            static_cast<double>(kernel.totals.executed);
    const double share = kernel.waits.caused_by(is_one_of(loops)).value_or(executed);
    const double gain =
        std::min(share, kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kTensor}));
    findings.push_back(
        {.severity = gain >= kLaneLoopForWarning ? Severity::kWarning : Severity::kNote,
         .location = location_of(*copies.front()),
         .excess_share = share,
         .gain_share = gain,
         .title = "a bulk copy for each thread, started one by one",
         .message = fmt::format(
             "Each thread asks for a copy of its own, which compiles to a loop over the warp's "
             "lanes. That loop starts {}, and is {} of the kernel's instructions.",
             counted(capped_count(started), "bulk copy", "bulk copies"), format_share(executed)),
         .advice = "Make one copy for the whole block: cuda::memcpy_async(block, to, from, bytes, "
                   "barrier). If each thread needs its own address, use __pipeline_memcpy_async."});
  }
  return findings;
}

}  // namespace

extern const Rule kSerialBulkCopiesRule = {.id = "serial-bulk-copies",
                                           .judge_lines = find_serial_bulk_copies};

}  // namespace gprof::analyzer
