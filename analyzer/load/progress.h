// How far loading has come, and cancelling it.
#pragma once

#include <exception>
#include <functional>

namespace gprof::analyzer {

class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

// Gets the share done, 0 to 1, on the loading thread. Returning false cancels.
using Progress = std::function<bool(double)>;

// As the readers take it: this one throws Cancelled.
inline std::function<void(double)> reporting_to(const Progress& progress) {
  return [=](double share) {
    if (progress && !progress(share)) throw Cancelled();
  };
}

// For one step, which takes the whole from one share to another.
inline std::function<void(double)> within(const std::function<void(double)>& whole, double from,
                                          double to) {
  return [=](double share) { whole(share == 1 ? to : from + share * (to - from)); };
}

}  // namespace gprof::analyzer
