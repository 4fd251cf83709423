// Decides when to record: --delay, --duration, cudaProfilerStart and Stop, an NVTX range, and the
// windows of --mode watch.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "collector/inject/recorder.h"
#include "collector/inject/settings.h"
#include "collector/inject/window_keeper.h"

namespace gprof::inject {

class CaptureControl {
 public:
  CaptureControl(const Settings& settings, Recorder& recorder);

  // Odd while recording. If it has not changed over a call, all of that call was recorded.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  [[nodiscard]] bool on() const { return epoch() % 2 == 1; }
  // Recording has stopped, and will not start again.
  [[nodiscard]] bool has_ended() const { return ended_; }

  // Between windows, the program is to pay for nothing that can wait.
  [[nodiscard]] bool is_asleep() const { return windows_ && !on(); }

  // Called at once, and then before recording starts and after it stops.
  void set_listener(std::function<void(bool)> listener);

  void check_clock();
  // When to call that next, at the latest.
  [[nodiscard]] std::uint64_t next_check();
  void work_submitted() {
    if (windows_) windows_->work_submitted();
  }
  // Whether the last window's records can be waited for no longer.
  [[nodiscard]] bool window_is_overdue();
  // CUPTI has no more records to give.
  void all_is_collected();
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
  std::optional<WindowKeeper> windows_;
  std::atomic<bool> ended_ = false;
};

}  // namespace gprof::inject
