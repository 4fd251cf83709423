// Opens and closes one process's windows, under --mode watch.
#pragma once

#include <atomic>
#include <cstdint>

#include "collector/inject/recorder.h"
#include "collector/inject/window_schedule.h"

namespace gprof::inject {

// One thread at a time, but for work_submitted().
class WindowKeeper {
 public:
  // The first window opens at once, and lasts until it has had its time of GPU work.
  WindowKeeper(const Settings& settings, Recorder& recorder);

  void work_submitted();
  // Whether to record now. It tells the recorder of each new window.
  bool is_open(std::uint64_t time);
  // When that answer may change.
  [[nodiscard]] std::uint64_t next_change(std::uint64_t time) const;
  // Whether the latest window's part is still open, long after its end or with the next one due.
  [[nodiscard]] bool is_overdue(std::uint64_t time) const;
  // Offers that part to gprof-collect, if it has been closed for long enough. No window opens
  // before.
  void finish_part(std::uint64_t time);

 private:
  [[nodiscard]] std::uint64_t end() const;

  const Settings& settings_;
  Recorder& recorder_;
  WindowSchedule schedule_;
  format::WindowInfo latest_;
  std::uint64_t scheduled_end_ = 0;
  std::atomic<std::uint64_t> first_work_ = 0;
  std::uint64_t closed_at_ = 0;  // 0 while it is open
  bool has_part_ = true;
};

}  // namespace gprof::inject
