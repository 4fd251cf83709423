#include "collector/launcher/sampler/gpu_readings.h"

#include <utility>

namespace gprof::launcher {
namespace {

// A few readings would say nothing of a briefer program, so it is spared NVML's start.
constexpr std::uint64_t kLeastTimeOnAGpu = 1'000'000'000;
constexpr std::size_t kReadingsWorthAChunk = 25;

}  // namespace

std::optional<format::Notice> GpuReadings::follow(const std::map<std::uint32_t, std::string>& gpus,
                                                  std::uint64_t now, bool is_wanted) {
  if (gpus.empty()) return std::nullopt;
  if (first_gpu_seen_ == 0) first_gpu_seen_ = now;
  if (now - first_gpu_seen_ < kLeastTimeOnAGpu) return std::nullopt;
  std::optional<format::Notice> notice;
  for (const auto& [ordinal, uuid] : gpus) {
    std::shared_ptr<GpuFeed>& feed = feeds_[ordinal];
    if (!feed) feed = monitor_.follow(uuid, ordinal);
    feed->is_wanted = is_wanted;
    const std::lock_guard lock(feed->mutex);
    if (feed->problem.empty()) continue;
    notice = {"no-gpu-state",
              "Power, clocks and throttling are not measured: " + feed->problem + "."};
  }
  return notice;
}

std::vector<format::GpuStateRecord> GpuReadings::take(bool all) {
  for (const auto& [ordinal, feed] : feeds_) {
    const std::lock_guard lock(feed->mutex);
    waiting_.insert(waiting_.end(), feed->readings.begin(), feed->readings.end());
    feed->readings.clear();
  }
  if (!all && waiting_.size() < kReadingsWorthAChunk) return {};
  return std::exchange(waiting_, {});
}

}  // namespace gprof::launcher
