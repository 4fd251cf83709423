// The end of the budget, and the signals that end measuring before it.
#pragma once

#include <algorithm>
#include <functional>

#include "collector/inject/host.h"

namespace gprof::launcher {

// Why something is not measured: a stable code, and plain words.
struct Reason {
  std::string code;
  std::string text;
};

inline Reason out_of_budget() {
  return {"budget",
          "the time budget ran out first; raise --budget, or spend it on fewer kernels with "
          "--kernels"};
}

// Ends all measuring. It is no std::exception, so that no handler of a failure catches it.
struct Stopped {
  Reason reason;
};

class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  // `may_go_on` is asked several times a second.
  Deadline(inject::Nanoseconds time, inject::Nanoseconds reserve, std::function<bool()> may_go_on)
      : end_(Clock::now() + time), last_end_(end_ + reserve), may_go_on_(std::move(may_go_on)) {}

  [[nodiscard]] inject::Nanoseconds left() const { return until(end_); }
  [[nodiscard]] inject::Nanoseconds left_with_reserve() const { return until(last_end_); }

  // Draws on the reserve, so that this much is left, but not on its last `spared`.
  void keep_ahead(inject::Nanoseconds time, inject::Nanoseconds spared = {}) {
    end_ = std::max(end_, std::min(Clock::now() + time, last_end_ - spared));
  }

  // Throws Stopped.
  void check() const {
    if (!may_go_on_()) throw Stopped{{"interrupted", "measuring was stopped by a signal"}};
    if (Clock::now() >= end_) throw Stopped{out_of_budget()};
  }

 private:
  static inject::Nanoseconds until(Clock::time_point time) {
    return std::max(inject::Nanoseconds(0), time - Clock::now());
  }

  Clock::time_point end_;
  Clock::time_point last_end_;
  std::function<bool()> may_go_on_;
};

}  // namespace gprof::launcher
