// The driver's management library. It is loaded at run time, and only in gprof-collect.
#pragma once

#include <string>

#include "collector/format/gpu_state.h"

namespace gprof::launcher {

// The constructor and find() throw std::runtime_error.
class Nvml {
 public:
  using Gpu = struct NvmlGpu*;

  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] Gpu find(const std::string& uuid) const;
  // All but its time and device.
  [[nodiscard]] format::GpuStateRecord read(Gpu gpu) const;

 private:
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_;
};

}  // namespace gprof::launcher
