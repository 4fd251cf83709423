// Reads the power, clocks and live counters of the GPUs in use, ten times a second.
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
#include "collector/format/live_samples.h"

namespace gprof::launcher {

// One GPU's readings, for one process. They end when the last owner lets go.
struct GpuFeed {
  std::string uuid;
  std::uint16_t device = 0;
  std::string cupti;  // the library that the process uses; empty if unknown
  std::atomic<bool> is_wanted = true;

  std::mutex mutex;
  std::vector<format::GpuStateRecord> readings;
  std::vector<format::LiveSampleRecord> samples;
  std::string nvml_problem;  // why there are no readings
  std::string live_problem;  // why there are no bursts
};

class GpuMonitor {
 public:
  explicit GpuMonitor(bool takes_bursts) : takes_bursts_(takes_bursts) {}
  GpuMonitor(const GpuMonitor&) = delete;
  GpuMonitor& operator=(const GpuMonitor&) = delete;
  ~GpuMonitor();

  [[nodiscard]] bool takes_bursts() const { return takes_bursts_; }
  std::shared_ptr<GpuFeed> follow(const std::string& uuid, std::uint32_t device, std::string cupti);

 private:
  // After a period's wait. Nothing once it is to stop.
  std::optional<std::vector<std::shared_ptr<GpuFeed>>> next_to_read();
  void run();

  const bool takes_bursts_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  std::atomic<bool> is_to_stop_ = false;
  std::vector<std::weak_ptr<GpuFeed>> feeds_;
  std::thread thread_;
};

}  // namespace gprof::launcher
