#include "collector/launcher/machine.h"

#include "collector/cuda/device.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {

std::optional<format::Notice> start_driver() {
  const char* problem = "no-driver";
  try {
    cuda::load_driver();
    problem = "driver-unusable";
    cuda::require_recent_driver();
    const CUresult result = cuda::api().cuInit(0);
    if (result == CUDA_ERROR_NO_DEVICE) {
      return format::Notice{"no-gpu",
                            "The NVIDIA driver finds no GPU. Check nvidia-smi and "
                            "CUDA_VISIBLE_DEVICES; on a cluster, ask for a GPU node."};
    }
    if (result != CUDA_SUCCESS) {
      return format::Notice{problem, "The NVIDIA driver does not start (CUDA error " +
                                         std::to_string(result) + "). Check nvidia-smi."};
    }
  } catch (const cuda::Error& error) {
    return format::Notice{problem, error.what()};
  }
  return std::nullopt;
}

std::string start_first_gpu(const std::string& cupti) {
  if (const auto problem = start_driver()) throw Failure(problem->message);
  cuda::load_cupti(cupti);
  return cuda::start_profiler(0);
}

}  // namespace gprof::launcher
