// NVML in a process of its own.
#pragma once

#include <atomic>
#include <string>

#include "collector/format/gpu_state.h"
#include "collector/format/live_samples.h"
#include "collector/launcher/sampler/helper_process.h"

namespace gprof::launcher {

// Both are without their device.
struct NvmlReading {
  format::GpuStateRecord state;
  format::LiveSampleRecord use;  // since the reading before; often nothing of it is known
};

class NvmlProcess {
 public:
  // Throws std::runtime_error.
  NvmlProcess();

  // Throws std::runtime_error with the cause, also once `is_to_stop`.
  NvmlReading read(const std::string& uuid, const std::atomic<bool>& is_to_stop) const;

 private:
  HelperProcess process_;
};

}  // namespace gprof::launcher
