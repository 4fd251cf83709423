// Runs a replay under the Sanitizer API's patches, which need no permission.
#pragma once

#include "collector/replay/stage.h"

namespace gprof::replay {

// The Sanitizer library must be loaded. Throws std::runtime_error.
class Patcher {
 public:
  Patcher(Stage& stage, CUcontext context);

  // The counts are of the blocks that ran.
  Reply count(const Request& request);

 private:
  Stage& stage_;
  CUdeviceptr tally_ = 0;
};

}  // namespace gprof::replay
