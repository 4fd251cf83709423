// The stand-in's driver calls, but for those about memory and graphs.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr CUresult kOk = CUDA_SUCCESS;

struct Event {
  std::uint64_t sequence = 0;      // of the last work that it waits for
  const Stream* stream = nullptr;  // null for all
  std::uint64_t time = 0;
};

Event& event_of(CUevent handle) {
  return *reinterpret_cast<Event*>(handle);
}

const Kernel& kernel_of(CUfunction handle) {
  return *reinterpret_cast<const Kernel*>(handle);
}

CUresult plain_call(const char* name, const void* parameters = nullptr) {
  return driver_call(name, parameters, [](Lock&) { return kOk; });
}

CUresult launch(const char* name, const void* parameters, CUfunction function, unsigned grid,
                unsigned block, CUstream stream, void** arguments) {
  return driver_call(name, parameters, [&](Lock& lock) {
    if (block > 1024) return CUDA_ERROR_INVALID_VALUE;
    if (machine().sticky_error != kOk) return machine().sticky_error;
    Work work{.kernel = &kernel_of(function), .grid = grid, .block = block};
    for (const std::size_t bytes : work.kernel->parameter_bytes) {
      const void* value = arguments[work.arguments.size()];
      std::memcpy(&work.arguments.emplace_back(), value, bytes);
    }
    submit(std::move(work), stream_of(stream));
    if (machine().counting) wait(lock, nullptr);  // Trap: a counted launch blocks.
    return kOk;
  });
}

}  // namespace

extern "C" {

CUresult cuDriverGetVersion(int* version) {
  return answer(version, has_fault("old-driver") ? 12020 : CUDA_VERSION);
}

CUresult cuInit(unsigned /*flags*/) {
  if (has_fault("no-gpu")) return CUDA_ERROR_NO_DEVICE;
  static std::once_flag once;
  std::call_once(once, [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    if (void* tool = path != nullptr ? ::dlopen(path, RTLD_NOW) : nullptr) {
      reinterpret_cast<int (*)()>(::dlsym(tool, "InitializeInjection"))();
    }
    announce(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  });
  return kOk;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return answer(value, 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return answer(value, 132);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      return answer(value, 1'980'000);
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      return answer(value, 32);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
      return answer(value, 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return answer(value, 2048);
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return answer(value, 65536);
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
      return answer(value, 1);
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return answer(value, has_fault("pageable-access"));
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
      return answer(value, has_fault("integrated"));
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED:
      return answer(value, has_fault("mps"));
    default:
      return answer(value, 0);
  }
}

CUresult cuDeviceGetCount(int* count) {
  return answer(count, 1);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, has_fault("geforce") ? "Stand-in GeForce" : "Stand-in GPU");
  return kOk;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice /*device*/) {
  // Runs on one GPU know of each other, so each test has a GPU of its own.
  const char* own = std::getenv("STAND_IN_GPU");
  *uuid = {{1}};
  std::string_view(own != nullptr ? own : "").copy(uuid->bytes, sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return answer(bytes, kDeviceBytes);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return driver_call("cuDevicePrimaryCtxRetain", nullptr, [&](Lock& lock) {
    if (!machine().has_context) {
      machine().has_context = true;
      ++machine().context_id;
      lock.unlock();
      announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    }
    return answer(context, the_context());
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) {
  return driver_call("cuDevicePrimaryCtxReset_v2", nullptr, [&](Lock& lock) {
    wait(lock, nullptr);
    lock.unlock();
    announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    lock.lock();
    machine().has_context = false;
    machine().memory.clear();
    return kOk;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return answer(device, 0);
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return kOk;
}

CUresult cuCtxPushCurrent(CUcontext /*context*/) {
  return kOk;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  return kOk;
}

CUresult cuProfilerStart() {
  return plain_call("cuProfilerStart");
}

CUresult cuProfilerStop() {
  return plain_call("cuProfilerStop");
}

// The collector reads real machine code, so it is given the cubin that lies beside the fatbin.
CUresult cuModuleLoad(CUmodule* /*module*/, const char* path) {
  return driver_call("cuModuleLoad", nullptr, [&](Lock& lock) {
    std::ostringstream bytes;
    bytes << std::ifstream(std::filesystem::path(path).replace_extension(".cubin")).rdbuf();
    machine().cubin = bytes.str();
    CUpti_ModuleResourceData module{machine().context_id, machine().cubin.size(),
                                    machine().cubin.data()};
    lock.unlock();
    announce(CUPTI_CBID_RESOURCE_MODULE_LOADED, &module);
    return kOk;
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  machine().image = static_cast<const char*>(image);
  if (std::memcmp(image, ELFMAG, SELFMAG) == 0) {  // and no fatbin
    const auto& header = *static_cast<const Elf64_Ehdr*>(image);
    CUpti_ModuleResourceData loaded{
        machine().context_id,
        std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                 header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize),
        machine().image};
    announce(CUPTI_CBID_RESOURCE_MODULE_LOADED, &loaded);
  }
  return answer(module, the_module());
}

CUresult cuModuleUnload(CUmodule /*module*/) {
  machine().on_patched_launch = nullptr;
  return kOk;
}

CUresult cuGetErrorName(CUresult result, const char** name) {
  if (result != CUDA_ERROR_LAUNCH_FAILED) return CUDA_ERROR_INVALID_VALUE;
  return answer(name, "CUDA_ERROR_LAUNCH_FAILED");
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return answer(function, reinterpret_cast<CUfunction>(const_cast<Kernel*>(find_kernel(name))));
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return answer(name, kernel_of(function).name);
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction /*function*/) {
  return answer(module, the_module());
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    const Lock lock(machine().mutex);
    return answer(value, machine().cache_requests[&kernel_of(function)].carveout_percent);
  }
  return answer(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  const cuFuncSetAttribute_params parameters{function, attribute, value};
  return driver_call("cuFuncSetAttribute", &parameters, [&](Lock&) {
    if (attribute != CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return kOk;
    return answer(&machine().cache_requests[&kernel_of(function)].carveout_percent, value);
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  const cuFuncSetCacheConfig_params parameters{function, preference};
  return driver_call("cuFuncSetCacheConfig", &parameters, [&](Lock&) {
    return answer(&machine().cache_requests[&kernel_of(function)].preference, preference);
  });
}

CUresult cuFuncLoad(CUfunction /*function*/) {
  return kOk;
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  const std::vector<std::size_t>& sizes = kernel_of(function).parameter_bytes;
  if (index >= sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = index * sizeof(std::uint64_t);
  return answer(size, sizes[index]);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned, unsigned, unsigned block,
                        unsigned, unsigned, unsigned, CUstream stream, void** arguments, void**) {
  const cuLaunchKernel_params parameters{function, grid, 1, 1, block, 1, 1, 0, stream, arguments};
  return launch("cuLaunchKernel", &parameters, function, grid, block, stream, arguments);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid, unsigned, unsigned,
                                   unsigned block, unsigned, unsigned, unsigned, CUstream stream,
                                   void** arguments) {
  const cuLaunchKernel_params parameters{function, grid, 1, 1, block, 1, 1, 0, stream, arguments};
  return launch("cuLaunchCooperativeKernel", &parameters, function, grid, block, stream, arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** /*extra*/) {
  const cuLaunchKernelEx_params parameters{config, function, arguments};
  return launch("cuLaunchKernelEx", &parameters, function, config->gridDimX, config->blockDimX,
                config->hStream, arguments);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return driver_call("cuStreamCreate", &stream, [&](Lock&) {
    std::deque<Stream>& streams = machine().streams;
    streams.push_back({streams.back().id + 1});
    return answer(stream, reinterpret_cast<CUstream>(&streams.back()));
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return driver_call("cuStreamSynchronize", &stream,
                     [&](Lock& lock) { return wait(lock, &stream_of(stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  return driver_call("cuStreamQuery", &stream, [&](Lock&) {
    advance();
    return stream_of(stream).queue.empty() ? machine().sticky_error : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuCtxSynchronize() {
  return driver_call("cuCtxSynchronize", nullptr, [](Lock& lock) { return wait(lock, nullptr); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  const cuEventCreate_params parameters{event, flags};
  return driver_call("cuEventCreate", &parameters,
                     [&](Lock&) { return answer(event, reinterpret_cast<CUevent>(new Event)); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  const cuEventRecord_params parameters{handle, stream};
  return driver_call("cuEventRecord", &parameters, [&](Lock&) {
    Stream& queue = stream_of(stream);
    event_of(handle) = {machine().submitted + 1, &queue};
    submit({.kind = CUPTI_ACTIVITY_KIND_INVALID,
            .effect = [handle, &queue] { event_of(handle).time = queue.busy_ns; },
            .duration = 0},
           queue);
    return kOk;
  });
}

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) {
  const Lock lock(machine().mutex);
  if (machine().captures > 0) {
    machine().capture_broken = true;  // Trap: waiting for a context breaks its captures.
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  event_of(event) = {machine().submitted};
  return kOk;
}

CUresult cuEventQuery(CUevent handle) {
  const Lock lock(machine().mutex);
  advance();
  const auto is_behind = [event = event_of(handle)](const Stream& stream) {
    return (event.stream == nullptr || event.stream == &stream) && !stream.queue.empty() &&
           stream.queue.front().sequence <= event.sequence;
  };
  return std::ranges::any_of(machine().streams, is_behind) ? CUDA_ERROR_NOT_READY
                                                           : machine().sticky_error;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  const std::array<void*, 3> parameters = {milliseconds, start, end};
  return driver_call("cuEventElapsedTime", &parameters, [&](Lock&) {
    return answer(milliseconds,
                  static_cast<double>(event_of(end).time - event_of(start).time) / 1e6);
  });
}

}  // extern "C"
