// Puts off what CUPTI 12 can do safely only while no GPU work runs: stopping, and flushing beside a
// graph that is timed whole. With later releases, it does both at once.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "collector/cuda/drain.h"
#include "collector/inject/trace/activity_kinds.h"
#include "collector/inject/trace/held_work.h"

namespace gprof::inject {

// Any thread may call.
class RestKeeper {
 public:
  RestKeeper(ActivityKinds& kinds, HeldWork& held_work) : kinds_(kinds), held_work_(held_work) {}

  void context_created(CUcontext context);
  void context_ending(CUcontext context);

  // Throws cuda::Error.
  void set_recording(bool recording);
  // Whether CUPTI may go on tracing once recording has stopped. All calls must be seen till then.
  [[nodiscard]] bool may_linger() const { return may_linger_; }

  void whole_launch_begins();
  [[nodiscard]] bool puts_flush_off() const { return may_run_whole_graph_; }
  // Has CUPTI hand over its finished records.
  void flush();

  // On a timer. If anything was put off, it holds the program's launches until the GPUs rest, or
  // for a brief time.
  void poll();

 private:
  bool try_at_rest(std::uint64_t deadline);

  ActivityKinds& kinds_;
  HeldWork& held_work_;
  std::atomic<bool> may_linger_ = false;
  std::uint64_t failing_since_ = 0;
  std::atomic<std::uint64_t> next_long_wait_ = 0;

  // These two are taken after the hold and the permit for queries.
  std::mutex mutex_;
  std::shared_mutex flushing_;
  std::map<CUcontext, cuda::Drain> drains_;
  std::atomic<bool> is_to_stop_ = false;
  std::atomic<bool> may_run_whole_graph_ = false;
};

}  // namespace gprof::inject
