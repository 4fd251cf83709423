// The driver's management library. It is loaded at run time, by an NvmlProcess.
#pragma once

#include <array>
#include <map>
#include <string>

#include "collector/format/gpu_state.h"
#include "collector/format/live_samples.h"

namespace gprof::launcher {

// The constructor and find() throw std::runtime_error.
class Nvml {
 public:
  using Gpu = struct NvmlGpu*;

  Nvml();

  [[nodiscard]] Gpu find(const std::string& uuid) const;
  // All but its time and device.
  [[nodiscard]] format::GpuStateRecord read(Gpu gpu) const;
  // How busy it was since the last call, by GPM, which GPUs before Hopper lack.
  format::LiveSampleRecord read_use(Gpu gpu, std::uint64_t time);

 private:
  // A figure comes from two of GPM's samples.
  struct GpmSamples {
    std::array<void*, 2> handles{};  // the latest first
    std::uint64_t time = 0;          // of the latest; 0 if there is none
  };

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_;
  std::map<Gpu, GpmSamples> gpm_;
};

}  // namespace gprof::launcher
