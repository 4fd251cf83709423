// Has CUPTI hand over its finished records.
//
// A flush goes through them in launch order, up to the first that is unfinished. If with CUPTI 12
// that is a whole graph which runs, it loses its times, and CUPTI is stuck: it times nothing more
// until a forced flush. So events follow those launches, and flushes come between them.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <shared_mutex>

#include "collector/inject/trace/held_work.h"

namespace gprof::inject {

// Any thread may call.
class Flusher {
 public:
  explicit Flusher(HeldWork& held_work) : held_work_(held_work) {}

  // With CUPTI 12, around each launch of a whole graph. If whole_launch_begins returns true, the
  // caller must put markers around the launch.
  bool whole_launch_begins(const CUpti_CallbackData& data, CUstream stream, bool can_be_marked);
  void whole_launch_ended(const CUpti_CallbackData& data, CUstream stream);
  void context_ending(CUcontext context);

  void flush();
  // Whether finished work may lack its times since the last flush.
  [[nodiscard]] bool is_behind() const { return is_put_off_ || needs_rest_; }
  [[nodiscard]] bool needs_rest() const { return needs_rest_; }

  // For these two, no thread may submit work, and queries must be permitted. For the second, all
  // work must have ended. False if a whole launch is still to end.
  bool flush_after_launches(std::uint64_t deadline);
  bool flush_at_rest();

 private:
  struct Launch {
    std::uint32_t correlation = 0;
    CUcontext context = nullptr;
    std::uint64_t time = 0;
    CUevent reached = nullptr;  // before its first marker, if it has markers
    CUevent ended = nullptr;
    bool is_unfollowed = false;  // its call has ended, and no event could be recorded

    // These need the permit for queries.
    [[nodiscard]] bool is_queued() const;
    [[nodiscard]] bool has_ended() const;
    void destroy_events() const;
  };

  // These need the mutex, and the last two the permit for queries.
  void flush_now(std::uint32_t flags = 0);
  void forget_ended_at_front();
  void forget_ended(bool is_at_rest = false);

  HeldWork& held_work_;
  std::shared_mutex mutex_;      // taken after the permit
  std::deque<Launch> launches_;  // not known to have ended, oldest first
  std::uint64_t next_flush_at_launch_ = 0;
  std::atomic<bool> is_put_off_ = false;
  std::atomic<bool> needs_rest_ = false;
};

}  // namespace gprof::inject
