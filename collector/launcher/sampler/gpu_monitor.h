// Reads the power, clocks and throttling of the GPUs in use, ten times a second.
//
// It has a thread of its own, since NVML can take long to answer.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "collector/format/gpu_state.h"

namespace gprof::launcher {

// One GPU's readings, for one process. They end when the last owner lets go.
struct GpuFeed {
  std::string uuid;
  std::uint16_t device = 0;
  std::atomic<bool> is_wanted = true;

  std::mutex mutex;
  std::vector<format::GpuStateRecord> readings;
  std::string problem;  // why there are none
};

class GpuMonitor {
 public:
  GpuMonitor() = default;
  GpuMonitor(const GpuMonitor&) = delete;
  GpuMonitor& operator=(const GpuMonitor&) = delete;
  ~GpuMonitor();

  // The first call loads NVML.
  std::shared_ptr<GpuFeed> follow(const std::string& uuid, std::uint32_t device);

 private:
  // After a period's wait. Nothing once it is to stop.
  std::optional<std::vector<std::shared_ptr<GpuFeed>>> next_to_read();
  void run();

  std::mutex mutex_;
  std::condition_variable stopping_;
  std::atomic<bool> is_to_stop_ = false;
  std::vector<std::weak_ptr<GpuFeed>> feeds_;
  std::thread thread_;
};

}  // namespace gprof::launcher
