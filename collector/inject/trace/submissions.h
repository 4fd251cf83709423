// The program's latest calls that handed the GPU work, and a gate before the next.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "collector/cuda/api.h"

namespace gprof::inject {

// Any thread may call.
class Submissions {
 public:
  struct Call {
    std::uint64_t end = 0;
    CUcontext context = nullptr;
  };
  struct Hold {
    bool bars_entrance = false;
    bool is_alone = false;  // no other call is under way
  };
  using Gate = std::unique_lock<std::shared_timed_mutex>;

  // Around each such call. The second takes what the first returned.
  bool call_begins();
  // In place of the first. False if it would have to wait.
  bool try_to_begin_call() { return !is_barred_ && gate_.try_lock_shared(); }
  void call_ended(bool holds_gate, std::uint32_t correlation, const Call& call);

  // For a call that is under way, and is to hold the others itself.
  void step_aside() { gate_.unlock_shared(); }
  // Keeps further calls waiting, though not for ever, and gives those under way that long to end.
  Hold hold(std::chrono::nanoseconds patience);
  void release(Hold hold);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  // By correlation id, those from that one on, or as many as are remembered.
  [[nodiscard]] std::unordered_map<std::uint32_t, Call> since(std::uint32_t correlation) const;

  // Fails while a call is under way. The next waits until it opens, though not for ever.
  Gate try_to_close() { return {gate_, std::try_to_lock}; }

 private:
  static constexpr std::size_t kRemembered = 1 << 17;

  struct Entry {
    std::atomic<std::uint32_t> correlation;
    std::atomic<std::uint64_t> end;
    std::atomic<CUcontext> context;
  };

  std::timed_mutex entrance_;  // before the gate, which a call that is under way keeps open
  std::atomic<bool> is_barred_ = false;
  std::shared_timed_mutex gate_;
  std::atomic<std::uint64_t> count_ = 0;
  // From calloc, so that a short program touches little of it.
  std::unique_ptr<Entry[], decltype(&std::free)> entries_{
      static_cast<Entry*>(std::calloc(kRemembered, sizeof(Entry))), &std::free};
};

}  // namespace gprof::inject
