// The calls that were made after recording had stopped, while CUPTI was still tracing.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

namespace gprof::inject {

// Any thread may call. Each is known by its correlation id.
class UnwantedCalls {
 public:
  void add(std::uint32_t correlation, std::uint64_t time);
  [[nodiscard]] bool contains(std::uint32_t correlation) const;

 private:
  struct Call {
    std::uint32_t correlation = 0;
    std::uint64_t time = 0;
  };

  mutable std::mutex mutex_;
  std::deque<Call> calls_;  // by id
  std::atomic<bool> has_any_ = false;
};

}  // namespace gprof::inject
