// The end of the budget, and the signals that end measuring before it.
#pragma once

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
  Deadline(inject::Nanoseconds time, std::function<bool()> may_go_on)
      : end_(Clock::now() + time), may_go_on_(std::move(may_go_on)) {}

  [[nodiscard]] inject::Nanoseconds left() const {
    return std::max(inject::Nanoseconds(0), end_ - Clock::now());
  }

  // Throws Stopped.
  void check() const {
    if (!may_go_on_()) throw Stopped{{"interrupted", "measuring was stopped by a signal"}};
    if (Clock::now() >= end_) throw Stopped{out_of_budget()};
  }

 private:
  Clock::time_point end_;
  std::function<bool()> may_go_on_;
};

}  // namespace gprof::launcher
