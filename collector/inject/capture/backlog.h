// The work that one context may still have to do, and whether it is safe to wait for it.
#pragma once

#include <atomic>
#include <cstdint>

#include "collector/cuda/drain.h"
#include "collector/inject/program_state.h"

namespace gprof::inject {

class Backlog {
 public:
  Backlog(CUcontext context, ProgramState& program)
      : context_(context), program_(program), drain_(context) {}

  // Any thread may call these two.
  void launched(CUstream stream);
  // Work that may end only when the host or another stream acts.
  void waiting_work_submitted() { set_if_different(has_waiting_work_, true); }

  // The others are for one thread at a time, in the call with that correlation id. No stream may
  // be capturing. They throw cuda::Error.
  bool is_idle(std::uint32_t correlation, Nanoseconds patience = {});
  // True once all that the next launch on `stream` depends on has ended. A pause while other
  // streams are busy would pull apart work that overlaps, so that takes `disturb_others`.
  bool come_to_rest(CUstream stream, std::uint32_t correlation, Nanoseconds patience,
                    bool disturb_others);
  // The same, but it waits behind any work.
  bool insist_on_rest(CUstream stream, std::uint32_t correlation, Nanoseconds patience) {
    return is_idle(correlation) || drain_.wait(stream, patience);
  }

 private:
  static constexpr Nanoseconds kMoment = std::chrono::microseconds(150);
  static constexpr std::uintptr_t kNoStream = 0;
  static constexpr std::uintptr_t kSeveralStreams = UINTPTR_MAX;

  CUcontext context_;
  ProgramState& program_;
  cuda::Drain drain_;
  std::atomic<std::uintptr_t> stream_ = kNoStream;  // these two: since it was last seen idle
  std::atomic<bool> has_waiting_work_ = false;
};

}  // namespace gprof::inject
