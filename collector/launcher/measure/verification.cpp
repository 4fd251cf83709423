#include "collector/launcher/measure/verification.h"

#include <cmath>

#include "collector/cuda/standard_counters.h"

namespace gprof::launcher {
namespace {

using format::InstructionRecord;
using Count = std::uint64_t InstructionRecord::*;

constexpr std::array<Count, 12> kCounts = {
    &InstructionRecord::executed,       &InstructionRecord::thread_executed,
    &InstructionRecord::global_loads,   &InstructionRecord::global_stores,
    &InstructionRecord::sectors,        &InstructionRecord::ideal_sectors,
    &InstructionRecord::wavefronts,     &InstructionRecord::ideal_wavefronts,
    &InstructionRecord::branches,       &InstructionRecord::divergent_branches,
    &InstructionRecord::local_accesses, &InstructionRecord::predicated_off};

double total(const replay::Reply& counted, Count count) {
  double sum = 0;
  for (const cuda::FunctionCounts& function : counted.functions) {
    for (const InstructionRecord& each : function.instructions) {
      sum += static_cast<double>(each.*count);
    }
  }
  return sum;
}

bool within(double part, double one, double other) {
  return std::abs(one - other) <= part * std::max(one, other);
}

// In the program, managed memory may have had to be brought in page by page.
double time_for_page_faults(const store::Capture& capture) {
  constexpr double kFirstFaultNs = 1e6;
  constexpr double kNsForAByte = 0.5;
  double bytes = 0;
  for (const store::Region& region : capture.regions) {
    if (region.managed) bytes += static_cast<double>(region.contents.bytes);
  }
  return bytes > 0 ? kFirstFaultNs + bytes * kNsForAByte : 0;
}

// The program's caches can be warmer than any replay's, and tracing adds a little.
bool agrees(std::uint64_t traced_ns, const replay::Reply& plain, double extra_ns) {
  const auto traced = static_cast<double>(traced_ns);
  return traced >= 0.6 * static_cast<double>(plain.shortest_ns) - 1'500 &&
         traced <= 1.3 * static_cast<double>(plain.longest_ns) + 2'500 + extra_ns;
}

}  // namespace

bool needs_verifying(const Candidate& candidate) {
  return candidate.replay.memory != format::kMemoryBefore || candidate.launch().may_wait ||
         candidate.launch().launches_work;
}

std::optional<std::uint64_t> matching_duration(const Candidate& candidate,
                                               const replay::Reply& plain) {
  if (agrees(candidate.replay.traced_ns, plain, time_for_page_faults(*candidate.capture))) {
    return candidate.replay.traced_ns;
  }
  const Bucket* heaviest = nullptr;
  std::uint64_t agreeing_ns = 0;
  for (const auto& [position, bucket] : candidate.traced->buckets) {
    if (!agrees(bucket.mean_ns(), plain, 0)) continue;
    agreeing_ns += bucket.weight_ns;
    if (heaviest == nullptr || bucket.weight_ns > heaviest->weight_ns) heaviest = &bucket;
  }
  if (heaviest == nullptr || agreeing_ns < candidate.traced->weight_ns / 2) return std::nullopt;
  return heaviest->mean_ns();
}

void scale_up(replay::Reply& counted, std::uint64_t all_blocks) {
  if (counted.blocks == 0) return;
  const double factor = static_cast<double>(all_blocks) / static_cast<double>(counted.blocks);
  for (cuda::FunctionCounts& function : counted.functions) {
    for (InstructionRecord& each : function.instructions) {
      for (const Count count : kCounts) {
        each.*count = std::llround(static_cast<double>(each.*count) * factor);
      }
    }
  }
}

bool did_the_same(const replay::Reply& counted, const replay::Reply& plain,
                  const cuda::MetricValues& counters, bool reads_clock) {
  const bool all_ran = counted.blocks == 0;
  // What a repeated launch writes may be there already, so then it must be seen to write it.
  const auto sectors = static_cast<double>(cuda::sectors_in(counters).value_or(0));
  const bool output_tells =
      !reads_clock || plain.input != plain.output ||
      (sectors > 0 && within(0.001, sectors, total(counted, &InstructionRecord::sectors)));
  const std::optional<std::uint64_t> instructions = cuda::instructions_in(counters);
  if (all_ran && output_tells && counted.output == plain.output) return true;
  if (!instructions) return !reads_clock;
  return within(all_ran ? 0.02 : 0.1, total(counted, &InstructionRecord::executed),
                static_cast<double>(*instructions));
}

bool includes_children(const replay::Reply& counted, const cuda::MetricValues& counters) {
  const std::optional<std::uint64_t> all = cuda::instructions_in(counters);
  return all && total(counted, &InstructionRecord::executed) >= static_cast<double>(*all) / 2;
}

bool have_equal_traffic(const replay::Reply& one, const replay::Reply& other) {
  const auto is_equal = [&](Count count) {
    return within(0.001, total(one, count), total(other, count));
  };
  return is_equal(&InstructionRecord::sectors) && is_equal(&InstructionRecord::wavefronts);
}

bool take_equal_paths(const replay::Reply& one, const replay::Reply& other) {
  const auto is_within = [&](double part, Count count) {
    return within(part, total(one, count), total(other, count));
  };
  // Loops that wait at a barrier in memory run for a different time in each run.
  return is_within(0.1, &InstructionRecord::executed) &&
         is_within(0.01, &InstructionRecord::divergent_branches);
}

std::vector<replay::Filling> other_fillings(const Candidate& candidate) {
  using enum replay::Filling;
  if (candidate.replay.memory != format::kMemoryPart) return {};
  if (has_unsampled_memory(*candidate.capture)) return {kUnlikeSamples, kFloats};
  return {kUnlikeSamples};
}

bool agrees_closely(std::uint64_t traced_ns, const replay::Reply& plain) {
  const auto traced = static_cast<double>(traced_ns);
  return traced >= 0.9 * static_cast<double>(plain.shortest_ns) - 1'000 &&
         traced <= 1.1 * static_cast<double>(plain.longest_ns) + 1'000;
}

bool has_traffic(const replay::Reply& counted) {
  return total(counted, &InstructionRecord::sectors) > 0;
}

bool has_waste(const replay::Reply& counted) {
  constexpr double kLeastRatio = 1.05;
  return total(counted, &InstructionRecord::sectors) >
             kLeastRatio * total(counted, &InstructionRecord::ideal_sectors) ||
         total(counted, &InstructionRecord::wavefronts) >
             kLeastRatio * total(counted, &InstructionRecord::ideal_wavefronts);
}

}  // namespace gprof::launcher
