// Reads the power, clocks and live counters of the GPUs in use, ten times a second.
//
// It has a thread of its own, since NVML can take long to answer.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "collector/format/gpu_state.h"
#include "collector/format/live_samples.h"
#include "collector/inject/settings.h"

namespace gprof::launcher {

// One GPU's readings, for one process. They end when the last owner lets go.
struct GpuFeed {
  std::string uuid;
  std::uint16_t device = 0;
  std::atomic<bool> is_wanted = true;

  std::mutex mutex;
  std::vector<format::GpuStateRecord> readings;
  std::vector<format::LiveSampleRecord> samples;
  std::string nvml_problem;  // why there are no readings
  std::string live_problem;  // why there are no bursts
};

class GpuMonitor {
 public:
  explicit GpuMonitor(const inject::Settings& settings);
  GpuMonitor(const GpuMonitor&) = delete;
  GpuMonitor& operator=(const GpuMonitor&) = delete;
  ~GpuMonitor();

  std::shared_ptr<GpuFeed> follow(const std::string& uuid, std::uint32_t device);

 private:
  // False once it is to stop.
  bool sleep_for(std::chrono::milliseconds time);
  std::vector<std::shared_ptr<GpuFeed>> wanted_feeds();
  void run();

  const inject::Settings& settings_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  std::atomic<bool> is_to_stop_ = false;
  std::vector<std::weak_ptr<GpuFeed>> feeds_;
  std::thread thread_;
};

}  // namespace gprof::launcher
