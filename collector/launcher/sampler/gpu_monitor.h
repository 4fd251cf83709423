// Reads the power, clocks and throttling of the GPUs in use, ten times a second.
//
// It has a thread of its own, since NVML can take long to answer.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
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
  GpuMonitor();
  GpuMonitor(const GpuMonitor&) = delete;
  GpuMonitor& operator=(const GpuMonitor&) = delete;
  // A thread that is stuck in the driver is left behind.
  ~GpuMonitor();

  // The first call loads NVML.
  std::shared_ptr<GpuFeed> follow(const std::string& uuid, std::uint32_t device);

 private:
  struct Shared;
  static void run(Shared& shared);

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace gprof::launcher
