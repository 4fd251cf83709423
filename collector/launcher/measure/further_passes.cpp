// The counters beyond the first pass: which kernels get them, and in which batches.
#include <algorithm>

#include "collector/cuda/standard_counters.h"
#include "collector/format/further_counters.h"
#include "collector/launcher/measure/costs.h"
#include "collector/launcher/measure/passes.h"
#include "collector/launcher/measure/reasons.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;
using cuda::FurtherGroup;

constexpr std::size_t kMostInFurtherBatch = 16;
constexpr double kLeastShareForFurther = 0.005;
// Without the further units such a kernel has no verdict, where others only lack detail.
constexpr std::uint64_t kWeightOfDoubt = 4;
constexpr int kMostFurtherFailures = 3;

// Whether a unit that the first pass does not read may be what limits it.
bool is_in_doubt(const Candidate& candidate, const cuda::MetricValues& first_pass) {
  const format::DeviceInfo& gpu = candidate.traced->gpu;
  if (Nanoseconds(candidate.replay.traced_ns) < 5us ||
      2 * replay::volume(candidate.launch().key.grid) <= gpu.sm_count) {
    return false;
  }
  cuda::MetricValues counters = cuda::as_trace_counters(first_pass);
  const double dram_bytes_a_ns = 2e-6 * gpu.memory_clock_khz * gpu.memory_bus_bits / 8;
  const double dram_bytes =
      counters[format::kCounterDramReadBytes] + counters[format::kCounterDramWriteBytes];
  return dram_bytes <=
             format::kSaturatedUnit * dram_bytes_a_ns * counters[format::kCounterDurationNs] &&
         std::ranges::none_of(counters, [](const auto& counter) {
           return counter.first.ends_with("_busy") && counter.second >= format::kSaturatedUnit;
         });
}

}  // namespace

void Passes::add_further_counters(const std::vector<Measured>& measured) {
  std::vector<std::tuple<std::uint64_t, bool, const Measured*>> ranked;
  for (const Measured& each : measured) {
    const cuda::MetricValues& first_pass = states_[each.candidate].first_pass;
    if (first_pass.empty()) continue;
    const bool in_doubt = is_in_doubt(*each.candidate, first_pass);
    ranked.emplace_back(each.gain_ns * (in_doubt ? kWeightOfDoubt : 1), in_doubt, &each);
  }
  std::ranges::sort(ranked, std::greater());

  std::vector<const Candidate*> for_units;
  std::vector<const Candidate*> for_tensor_cores;
  for (const auto& [weight, in_doubt, each] : ranked) {
    // One batch costs little more for being full.
    if (for_units.size() >= kMostInFurtherBatch && !in_doubt &&
        plan_.share_of(each->gain_ns) < kLeastShareForFurther) {
      explain(*each->candidate, format::kWhatFurther,
              {"minor", "it takes little of the time; choose it with --kernels"});
      continue;
    }
    for_units.push_back(each->candidate);
    if (states_[each->candidate].uses_tensor_cores) for_tensor_cores.push_back(each->candidate);
  }
  const Nanoseconds time = deadline_.left();
  read_further(FurtherGroup::kUnits, for_units, for_tensor_cores.empty() ? time / 8 : time / 3);
  read_further(FurtherGroup::kTensor, for_tensor_cores, time / 16);
}

// Removes the first of `left` and those that can run with it, as far as they fit in that time.
std::vector<const Candidate*> Passes::take_further_batch(std::vector<const Candidate*>& left,
                                                         std::size_t most, Nanoseconds time) {
  std::vector<const Candidate*> batch;
  for (auto each = left.begin(); each != left.end() && batch.size() < most;) {
    const Nanoseconds cost = further_cost(Nanoseconds((*each)->replay.own_ns));
    if (!batch.empty() && (cost > time || !can_share_starts(**each))) {
      ++each;
      continue;
    }
    if (cost > time) {
      explain(**each, format::kWhatFurther, out_of_budget());
    } else {
      time -= cost;
      batch.push_back(*each);
      if (!can_share_starts(**each)) most = 1;
    }
    each = left.erase(each);
  }
  return batch;
}

// After a failure, a new process takes one kernel at a time. Unless the kernel was at fault, CUPTI
// then replays it by itself, which is slower.
void Passes::read_further(FurtherGroup group, std::vector<const Candidate*> left,
                          Nanoseconds time_to_leave) {
  const std::size_t most = std::clamp<std::size_t>(left.size(), 1, kMostInFurtherBatch);
  for (int failures = 0;;) {
    const std::vector<const Candidate*> batch =
        take_further_batch(left, failures == 0 && further_shares_starts_ ? most : 1,
                           deadline_.left() - time_to_leave - further_batch_cost());
    if (batch.empty()) return;
    replay::Request all{.task = replay::Task::kFurtherCounters,
                        .launches_in_start = further_shares_starts_ ? most : 0,
                        .group = group};
    for (const Candidate* each : batch) all.batch.push_back(request_for(*each, all.task));
    const replay::Reply reply = instruments_.run(all);
    for (std::size_t i = 0; i < reply.batch_values.size(); ++i) {
      results_.write_further_counters(*batch[i], reply.batch_values[i]);
    }
    if (!has_failed(reply)) continue;

    if (!is_kernels_fault(reply.problem)) further_shares_starts_ = false;
    if (++failures == 1) {
      left.insert(left.begin(), batch.begin(), batch.end());
      continue;
    }
    explain(*batch.front(), format::kWhatFurther, reason_for(reply.problem));
    if (failures < kMostFurtherFailures) continue;
    for (const Candidate* each : left)
      explain(*each, format::kWhatFurther, reason_for(reply.problem));
    return;
  }
}

}  // namespace gprof::launcher
