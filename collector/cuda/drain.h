// Waits for a context's work with a time limit, which cuCtxSynchronize does not have.
#pragma once

#include <chrono>

#include "collector/cuda/api.h"

namespace gprof::cuda {

// True if the event came in time. Throws Error if its context has failed.
[[nodiscard]] bool wait_for_event(CUevent event, std::chrono::nanoseconds limit);

// The context must be current, and none of its streams may be capturing. Throws Error if the
// context has failed.
class Drain {
 public:
  explicit Drain(CUcontext context) : context_(context) {}

  // True if everything submitted so far finished in time.
  [[nodiscard]] bool wait(std::chrono::nanoseconds limit);

  // The same for one of its streams.
  [[nodiscard]] bool wait(CUstream stream, std::chrono::nanoseconds limit);

 private:
  CUevent event();

  CUcontext context_;
  CUevent event_ = nullptr;  // goes with its context
};

}  // namespace gprof::cuda
