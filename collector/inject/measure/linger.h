// Decides when instruments that nobody has used for a while are put away.
//
// Setting them up again is slow, so each time the wait doubles.
#pragma once

#include <atomic>

#include "collector/inject/host.h"

namespace gprof::inject {

class Linger {
 public:
  void restart() {
    deadline_ = now() + wait_ns_;
    over_ = false;
  }
  void stop() { deadline_ = kNever; }

  // From a timer, so that launches need not read the clock.
  void check_clock() { over_ = now() > deadline_; }
  [[nodiscard]] bool is_over() const { return over_.load(std::memory_order_relaxed); }

  // True for one thread, which then tries. Unless it calls stop(), a longer wait has begun.
  bool take_turn() {
    if (!over_.exchange(false) || now() <= deadline_) return false;
    wait_ns_ = wait_ns_ * 2;
    restart();
    return true;
  }

 private:
  static constexpr std::uint64_t kNever = UINT64_MAX;
  static constexpr std::uint64_t kFirstWaitNs = 500'000'000;

  std::atomic<std::uint64_t> wait_ns_ = kFirstWaitNs;
  std::atomic<std::uint64_t> deadline_ = kNever;
  std::atomic<bool> over_ = false;
};

}  // namespace gprof::inject
