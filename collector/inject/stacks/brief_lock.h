// A lock that PyTorch passes several times for each launch. It takes one atomic operation and no
// call, which is half of what a mutex costs.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace gprof::inject {

class BriefLock {
 public:
  void lock() {
    if (!try_lock()) [[unlikely]]
      try_lock_for(std::chrono::nanoseconds::max());
  }
  bool try_lock() { return !is_held_.exchange(true, std::memory_order_acquire); }
  void unlock() { is_held_.store(false, std::memory_order_release); }

  // Its holder is nearly always about to leave, but may have lost its core.
  [[gnu::cold]] bool try_lock_for(std::chrono::nanoseconds patience) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    while (is_held_.load(std::memory_order_relaxed) || !try_lock()) {
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > patience) return false;
      if (waited > 5us) std::this_thread::sleep_for(20us);
    }
    return true;
  }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace gprof::inject
