// NVML in a process of its own. A crash in it would end gprof-collect, and with that the program.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <string>

#include "collector/format/gpu_state.h"

namespace gprof::launcher {

// It dies with the thread that made it.
class NvmlProcess {
 public:
  // Throws std::runtime_error.
  NvmlProcess();
  NvmlProcess(const NvmlProcess&) = delete;
  NvmlProcess& operator=(const NvmlProcess&) = delete;
  ~NvmlProcess();

  // All but its device. Throws std::runtime_error with the cause, also once `is_to_stop`.
  format::GpuStateRecord read(const std::string& uuid, const std::atomic<bool>& is_to_stop) const;

 private:
  int socket_ = -1;
  pid_t process_ = -1;
};

}  // namespace gprof::launcher
