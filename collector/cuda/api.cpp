#include "collector/cuda/api.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "collector/cuda/find_cupti.h"

namespace gprof::cuda {
namespace {

constexpr std::uint32_t kCuptiOfCuda13 = 130000;

constinit Api the_api;

template <class Signature>
void bind(Function<Signature>& function, void* library) {
  function.address = reinterpret_cast<Signature*>(::dlsym(library, function.name));
}

#define GPROF_BIND(name) bind(the_api.name, library);

// Empty if CUPTI is not loaded.
std::filesystem::path path_of_cupti() {
  Dl_info place{};
  const bool found =
      ::dladdr(reinterpret_cast<void*>(the_api.cuptiGetVersion.address), &place) != 0;
  return found ? place.dli_fname : "";
}

void* open_beside_cupti(const char* name) {
  return ::dlopen(path_of_cupti().replace_filename(name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

const Api& api() {
  return the_api;
}

bool is_kernel_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

std::string name_of(CUresult result) {
  const char* name = nullptr;
  the_api.cuGetErrorName(result, &name);
  return name != nullptr ? name : "CUDA error " + std::to_string(result);
}

void throw_error(const char* function, CUresult result) {
  throw Error(fmt::format("{} failed with {}", function, name_of(result)), result);
}

void throw_error(const char* function, CUptiResult result) {
  const char* name = nullptr;
  the_api.cuptiGetResultString(result, &name);
  throw Error(
      fmt::format("{} failed with {}", function, name != nullptr ? name : std::to_string(result)),
      result);
}

void load_driver() {
  void* library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw Error(
        "This machine has no NVIDIA driver (libcuda.so.1 was not found). Install one, or start "
        "the container with access to the GPU.");
  }
  GPROF_DRIVER_FUNCTIONS(GPROF_BIND)
  // The headers of CUDA 13 name a version of it that drivers before 12.8 lack.
  if (the_api.cuEventElapsedTime.address == nullptr) {
    the_api.cuEventElapsedTime.name = "cuEventElapsedTime";
    bind(the_api.cuEventElapsedTime, library);
  }
}

std::string load_cupti(const std::string& chosen) {
  int driver_version = CUDA_VERSION;  // for listing metrics with no driver
  the_api.cuDriverGetVersion(&driver_version);
  void* library = open_cupti(chosen, driver_version);
  GPROF_CUPTI_FUNCTIONS(GPROF_BIND)

  std::string path = path_of_cupti();
  const std::uint32_t version = cupti_version();
  if (version == 0 || path.empty()) {
    throw Error(fmt::format("{} is not a CUPTI library.", chosen.empty() ? "libcupti" : chosen));
  }
  if (version < kOldestCupti) {
    throw Error(fmt::format("{} is too old: tracing needs the CUPTI of CUDA 12.6 or later.", path));
  }
  return path;
}

std::uint32_t cupti_version() {
  std::uint32_t version = 0;
  the_api.cuptiGetVersion(&version);
  return version;
}

bool cupti_is_of_cuda_12() {
  return cupti_version() < kCuptiOfCuda13;
}

void load_counter_library() {
  [[maybe_unused]] static void* const library = open_beside_cupti("libnvperf_host.so");
}

}  // namespace gprof::cuda
