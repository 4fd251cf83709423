#include "collector/launcher/sampler/gpu_readings.h"

#include <utility>

namespace gprof::launcher {
namespace {

// A few readings would say nothing of a briefer program, so it is spared the libraries' start.
constexpr std::uint64_t kLeastTimeOnAGpu = 1'000'000'000;
constexpr std::size_t kReadingsWorthAChunk = 25;
constexpr std::size_t kSamplesWorthAChunk = 1000;

template <class Record>
void move_to_end(std::vector<Record>& from, std::vector<Record>& to) {
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace

std::vector<format::Notice> GpuReadings::follow(const GuestPart& guest, std::uint64_t now,
                                                bool is_wanted) {
  if (guest.gpus().empty()) return {};
  if (first_gpu_seen_ == 0) first_gpu_seen_ = now;
  if (now - first_gpu_seen_ < kLeastTimeOnAGpu) return {};
  std::vector<format::Notice> notices;
  for (const auto& [ordinal, uuid] : guest.gpus()) {
    std::shared_ptr<GpuFeed>& feed = feeds_[ordinal];
    if (!feed) feed = monitor_.follow(uuid, ordinal);
    feed->is_wanted = is_wanted;
    const std::lock_guard lock(feed->mutex);
    if (!feed->nvml_problem.empty()) {
      notices.push_back({"no-gpu-state", "Power, clocks and throttling are not measured: " +
                                             feed->nvml_problem + "."});
    }
    if (!feed->live_problem.empty()) {
      notices.push_back(
          {"no-live-counters", "Bursts of live counters are missing: " + feed->live_problem + "."});
    }
  }
  return notices;
}

GpuReadings::Batch GpuReadings::take(bool all) {
  for (const auto& [ordinal, feed] : feeds_) {
    const std::lock_guard lock(feed->mutex);
    move_to_end(feed->readings, waiting_.states);
    move_to_end(feed->samples, waiting_.samples);
  }
  const bool is_enough = waiting_.states.size() >= kReadingsWorthAChunk ||
                         waiting_.samples.size() >= kSamplesWorthAChunk;
  return all || is_enough ? std::exchange(waiting_, {}) : Batch{};
}

}  // namespace gprof::launcher
