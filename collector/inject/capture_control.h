// Decides when to record: --delay, --duration, cudaProfilerStart and Stop, and an NVTX range.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "collector/inject/recorder.h"
#include "collector/inject/settings.h"

namespace gprof::inject {

class CaptureControl {
 public:
  CaptureControl(const Settings& settings, Recorder& recorder);

  // Odd while recording. If it has not changed over a call, all of that call was recorded.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  [[nodiscard]] bool on() const { return epoch() % 2 == 1; }
  // Recording has stopped, and will not start again.
  [[nodiscard]] bool has_ended() const { return ended_; }

  // Called at once, and then before recording starts and after it stops.
  void set_listener(std::function<void(bool)> listener);

  void check_clock();
  void profiler_started(bool started);
  void capture_range_entered();
  void capture_range_left();
  void stop_for_good();

 private:
  void update();

  const Settings& settings_;
  Recorder& recorder_;
  std::atomic<std::uint32_t> epoch_ = 0;
  std::mutex mutex_;
  std::function<void(bool)> listener_;
  bool profiler_started_ = false;
  int open_ranges_ = 0;
  std::uint64_t first_start_ = 0;
  std::atomic<bool> ended_ = false;
};

}  // namespace gprof::inject
