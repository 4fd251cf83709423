#include "collector/cuda/counter_access.h"

#include "collector/cuda/cupti_faults.h"

namespace gprof::cuda {
namespace {

class UnsuitableCupti : public Error {
  using Error::Error;
};

}  // namespace

void require_safe_cupti() {
  if (cupti_crashes_when_measuring()) {
    throw UnsuitableCupti("measuring with CUPTI 13.5 update 1 or later can crash the program");
  }
}

void require_sound_counters() {
  require_safe_cupti();
  if (cupti_misreads_counters()) {
    throw UnsuitableCupti("CUPTI 13.2 misreads the hardware counters before its update 2");
  }
}

CounterProblem explain_counter_error(const Error& error) {
  if (dynamic_cast<const UnsuitableCupti*>(&error) != nullptr) {
    return {"counters-unsupported", error.what(),
            "Name another release's library with --cupti: those of CUDA 13.0, 13.1, 13.3 and 13.4 "
            "work.",
            true};
  }
  switch (error.cupti_result()) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return {"counters-denied", "this user may not read the GPU's performance counters",
              "An administrator can allow it: put 'options nvidia "
              "NVreg_RestrictProfilingToAdminUsers=0' in a file under /etc/modprobe.d and reboot, "
              "or start the container with --cap-add=SYS_ADMIN.",
              true};
    case CUPTI_ERROR_HARDWARE_BUSY:
      return {"counters-busy", "another process holds the GPU's performance counters",
              "Stop the other profiler, or pause the monitor (for DCGM: dcgmi profile --pause)."};
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return {"counters-denied", "this virtual GPU gives no performance counters",
              "An administrator can enable profiling for the virtual machine.", true};
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
#if CUDA_VERSION >= 12080
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
#endif
    case CUPTI_ERROR_NOT_SUPPORTED:
    case CUPTI_ERROR_API_NOT_IMPLEMENTED:
      return {"counters-unsupported",
              std::string("CUPTI can't measure on this GPU as it is set up (") + error.what() + ")",
              "Tracing still works: use --mode trace.", true};
    default:
      return {"failed", error.what()};
  }
}

}  // namespace gprof::cuda
