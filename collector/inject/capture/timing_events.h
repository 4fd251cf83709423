// Knows when the program may be timing itself with events, and so must not be paused.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <unordered_map>

#include "collector/inject/host.h"

namespace gprof::inject {

// Any event that can take times may begin a timing, from its recording until its time is read.
// Any thread may call. Times are those of now().
class TimingEvents {
 public:
  using Event = const void*;

  void created(Event event);
  void recorded(Event event, std::uint64_t time);
  void read(Event start, Event end);
  void destroyed(Event event);
  void forget_all();

  // How long a pause may be: of any length outside timings, and else a small part of the
  // shortest that is under way.
  [[nodiscard]] Nanoseconds allowed_pause() const {
    return open_ == 0 ? Nanoseconds::max() : allowed_pause_at(now());
  }
  [[nodiscard]] Nanoseconds allowed_pause_at(std::uint64_t time) const;
  void paused(Nanoseconds pause) { paused_ns_ += pause.count(); }

 private:
  struct Beginning {
    std::uint64_t time = 0;
    std::int64_t paused_ns = 0;  // until then
  };

  struct State {
    int unread_records = 0;
    std::uint64_t recorded_at = 0;  // these two count calls
    std::uint64_t read_at = 0;
    Beginning beginning;
  };

  void set_open(State& state, bool open);

  std::mutex mutex_;
  std::unordered_map<Event, State> events_;
  std::uint64_t calls_ = 0;
  bool times_laps_ = false;
  std::map<std::uint64_t, Beginning> beginnings_;  // of the open events, by `recorded_at`
  std::atomic<int> open_ = 0;
  std::atomic<std::int64_t> paused_ns_ = 0;
  std::atomic<std::uint64_t> latest_time_ = 0;  // these two are the last of `beginnings_`
  std::atomic<std::int64_t> latest_paused_ns_ = 0;
};

}  // namespace gprof::inject
