// Holds the program's launches for what CUPTI 12 can't do safely beside running work: stopping, and
// the flushes that were put off. With later releases, it stops at once.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "collector/cuda/drain.h"
#include "collector/inject/trace/activity_kinds.h"
#include "collector/inject/trace/flusher.h"
#include "collector/inject/trace/held_work.h"

namespace gprof::inject {

// Any thread may call.
class RestKeeper {
 public:
  RestKeeper(ActivityKinds& kinds, HeldWork& held_work, Flusher& flusher)
      : kinds_(kinds), held_work_(held_work), flusher_(flusher) {}

  void context_created(CUcontext context);
  void context_ending(CUcontext context);

  // Throws cuda::Error.
  void set_recording(bool recording);
  // Whether CUPTI may go on tracing once recording has stopped. All calls must be seen till then.
  [[nodiscard]] bool may_linger() const { return may_linger_; }

  // On a timer. If anything was put off, it holds the program's launches until the work in its way
  // has ended, or for a brief time.
  void poll();

 private:
  bool try_to_catch_up(std::uint64_t deadline);

  ActivityKinds& kinds_;
  HeldWork& held_work_;
  Flusher& flusher_;
  std::atomic<bool> may_linger_ = false;
  std::uint64_t failing_since_ = 0;
  std::atomic<std::uint64_t> next_long_wait_ = 0;

  std::mutex mutex_;  // taken after the hold and the permit for queries
  std::map<CUcontext, cuda::Drain> drains_;
  std::atomic<bool> is_to_stop_ = false;
};

}  // namespace gprof::inject
