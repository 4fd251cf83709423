// The driver's management library. It is loaded at run time, by an NvmlProcess.
#pragma once

#include <string>

#include "collector/format/gpu_state.h"

namespace gprof::launcher {

// The constructor and find() throw std::runtime_error.
class Nvml {
 public:
  using Gpu = struct NvmlGpu*;

  Nvml();

  [[nodiscard]] Gpu find(const std::string& uuid) const;
  // All but its time and device.
  [[nodiscard]] format::GpuStateRecord read(Gpu gpu) const;

 private:
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_;
};

}  // namespace gprof::launcher
