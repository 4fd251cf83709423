#include "collector/inject/measure/launch_gate.h"

#include <thread>

namespace gprof::inject {

bool LaunchGate::try_enter() {
  if ((state_.fetch_add(1, std::memory_order_acquire) & kClosed) == 0) return true;
  leave();
  return false;
}

void LaunchGate::enter() {
  if (try_enter()) return;
  // The limit is for one closing: a thread that is merely unlucky goes on waiting.
  std::unique_lock lock(mutex_);
  while (!try_enter()) {
    if (opened_.wait_for(lock, longest_hold_) == std::cv_status::timeout && closed()) {
      forced_ = true;
      ++state_;
      return;
    }
  }
}

bool LaunchGate::close(Nanoseconds patience) {
  if ((state_.fetch_or(kClosed) & kClosed) != 0) return false;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (state_ != (kClosed | 1)) {
    if (std::chrono::steady_clock::now() > deadline) {
      open();
      return false;
    }
    std::this_thread::yield();
  }
  return true;
}

void LaunchGate::wait_until_open(Nanoseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (closed() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void LaunchGate::open() {
  {
    const std::lock_guard lock(mutex_);
    forced_ = false;
    state_ &= ~kClosed;
  }
  opened_.notify_all();
}

}  // namespace gprof::inject
