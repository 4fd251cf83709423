#pragma once

#include "collector/cuda/api.h"

namespace gprof::cuda {

// A copy of a context's device memory. The GPU must be idle for each step, the destructor
// included. Throws Error.
class Checkpoint {
 public:
  explicit Checkpoint(CUcontext context);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  static bool available();

  void restore();

 private:
  NV::Cupti::Checkpoint::CUpti_Checkpoint handle_;
};

}  // namespace gprof::cuda
