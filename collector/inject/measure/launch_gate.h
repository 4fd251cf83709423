// Keeps other threads out of the driver while one launch is measured.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "collector/inject/host.h"

namespace gprof::inject {

// While it is open, passing costs two atomic operations.
class LaunchGate {
 public:
  explicit LaunchGate(Nanoseconds longest_hold) : longest_hold_(longest_hold) {}

  // Around each call. A thread that is held for `longest_hold` forces its way in.
  void enter();
  [[nodiscard]] bool try_enter();
  void leave() { state_.fetch_sub(1, std::memory_order_release); }

  // For a thread that has entered. True once it is the only one inside.
  bool close(Nanoseconds patience);
  void open();
  void wait_until_open(Nanoseconds patience) const;

  [[nodiscard]] bool closed() const { return (state_ & kClosed) != 0; }
  // While it has been closed this time.
  [[nodiscard]] bool was_forced() const { return forced_; }

 private:
  static constexpr std::uint32_t kClosed = 1U << 31;

  const Nanoseconds longest_hold_;
  std::atomic<std::uint32_t> state_ = 0;  // kClosed, and how many threads are inside
  std::atomic<bool> forced_ = false;
  std::mutex mutex_;
  std::condition_variable opened_;
};

}  // namespace gprof::inject
