// Waits for a context's work with a time limit, which cuCtxSynchronize does not have.
#pragma once

#include <chrono>

#include "collector/cuda/api.h"

namespace gprof::cuda {

// The context must be current, and none of its streams may be capturing. Throws Error if the
// context has failed.
class Drain {
 public:
  explicit Drain(CUcontext context) : context_(context) {}

  // True if everything submitted so far finished in time.
  [[nodiscard]] bool wait(std::chrono::nanoseconds limit);

  // True while the work that outlasted the last wait still runs: another wait would be in vain.
  [[nodiscard]] bool stuck();

 private:
  [[nodiscard]] bool finished() const;

  CUcontext context_;
  CUevent event_ = nullptr;  // goes with its context
  bool timed_out_ = false;
};

}  // namespace gprof::cuda
