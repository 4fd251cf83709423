// Has CUPTI time some graphs as a whole, in place of their nodes.
//
// That is one switch for the process, and a graph that was instantiated with it off crashes a
// launch with it on. So it is set for each call, as that call's graph needs it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace gprof::inject {

// Any thread may call, around each call on a graph.
class WholeSwitch {
 public:
  // A wish is granted only while no two calls have ever overlapped, since they might have to wait
  // for each other.
  enum class Need : std::uint8_t { kOff, kWishesOn, kOn };

  // Whether it is on. Throws cuda::Error, and the call has begun even so.
  bool call_begins(Need need);
  void call_ended();

 private:
  std::mutex mutex_;
  std::condition_variable call_ended_;
  bool is_on_ = false;
  bool have_overlapped_ = false;
  int calls_under_way_ = 0;
};

}  // namespace gprof::inject
