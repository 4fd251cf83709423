// The stand-in's driver calls.
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr std::size_t kDeviceBytes = std::size_t{8} << 30;
constexpr CUresult kOk = CUDA_SUCCESS;

struct Graph {
  std::vector<Work> nodes;
  std::uint32_t id = 0;
  bool patched = false;
};

Graph& graph_of(void* handle) {
  return *static_cast<Graph*>(handle);
}

const Kernel& kernel_of(CUfunction handle) {
  return *reinterpret_cast<const Kernel*>(handle);
}

template <class Value, class From>
CUresult answer(Value* place, From value) {
  *place = static_cast<Value>(value);
  return kOk;
}

CUresult plain_call(const char* name, const void* parameters = nullptr) {
  return driver_call(name, parameters, [](Lock&) { return kOk; });
}

CUresult allocate(const char* name, CUdeviceptr* address, std::size_t bytes, bool in_checkpoints) {
  const cuMemAlloc_v2_params parameters{address, bytes};
  return driver_call(name, &parameters, [&](Lock&) {
    void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    machine().memory[memory] = {bytes, in_checkpoints};
    return answer(address, reinterpret_cast<CUdeviceptr>(memory));
  });
}

CUresult release(const char* name, void* address) {
  return driver_call(name, &address, [&](Lock& lock) {
    wait(lock, nullptr);
    ::munmap(address, machine().memory.extract(address).mapped().bytes);
    return kOk;
  });
}

void record_counters_kernel(const Stream& stream) {
  static const Kernel kernel{"WaitNs"};
  Work work{.kernel = &kernel, .grid = 1, .block = 1, .start = now()};
  begin_record(work, stream);
  finish_record(work);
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
    // Trap: the counters' own kernel gets a record.
    if (machine().counting && has_fault("cupti-13.5")) record_counters_kernel(stream_of(stream));
    submit(std::move(work), stream_of(stream));
    if (machine().counting) wait(lock, nullptr);  // Trap: a counted launch blocks.
    return kOk;
  });
}

CUresult copy(const char* name, std::uint8_t kind, void* to, const void* from, std::size_t bytes,
              CUstream stream) {
  return driver_call(name, nullptr, [&](Lock& lock) {
    submit({.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
            .copy_kind = kind,
            .bytes = bytes,
            .effect = [=] { std::memcpy(to, from, bytes); }},
           stream_of(stream));
    return kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD ? kOk : wait(lock, &stream_of(stream));
  });
}

void* pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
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
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return answer(value, has_fault("pageable-access"));
    default:
      return answer(value, 0);
  }
}

CUresult cuDeviceGetCount(int* count) {
  return answer(count, 1);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Stand-in GPU");
  return kOk;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice /*device*/) {
  return answer(uuid, CUuuid{{1}});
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
    if (machine().has_patched) std::abort();  // Trap: CUPTI would later use the dead context.
    machine().has_context = false;
    machine().memory.clear();
    return kOk;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return answer(device, 0);
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return plain_call("cuCtxSetCurrent");
}

CUresult cuCtxPushCurrent(CUcontext /*context*/) {
  return plain_call("cuCtxPushCurrent_v2");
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

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*image*/) {
  return kOk;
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

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* /*offset*/,
                            std::size_t* size) {
  const std::vector<std::size_t>& sizes = kernel_of(function).parameter_bytes;
  return index < sizes.size() ? answer(size, sizes[index]) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  const Lock lock(machine().mutex);
  *free = *total = kDeviceBytes;
  for (const auto& [address, allocation] : machine().memory) *free -= allocation.bytes;
  return kOk;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate("cuMemAlloc_v2", address, bytes, true);
}

// Trap: a restore rolls pinned memory back too, and leaves pooled and managed memory alone.
CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemHostAlloc", reinterpret_cast<CUdeviceptr*>(address), bytes, true);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemAllocManaged", address, bytes, false);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream /*stream*/) {
  return allocate("cuMemAllocAsync", address, bytes, false);
}

CUresult cuMemFree(CUdeviceptr address) {
  return release("cuMemFree_v2", pointer(address));
}

CUresult cuMemFreeHost(void* address) {
  return release("cuMemFreeHost", address);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return driver_call("cuMemsetD32Async", nullptr, [&](Lock&) {
    submit({.kind = CUPTI_ACTIVITY_KIND_MEMSET,
            .bytes = count * sizeof value,
            .effect = [=] { std::fill_n(static_cast<unsigned*>(pointer(to)), count, value); }},
           stream_of(stream));
    return kOk;
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return copy("cuMemcpyDtoH_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, to, pointer(from), bytes,
              nullptr);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return copy("cuMemcpyHtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, pointer(to), from, bytes,
              stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy("cuMemcpyDtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, pointer(to), pointer(from),
              bytes, stream);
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
  const Lock lock(machine().mutex);
  std::deque<Stream>& streams = machine().streams;
  streams.push_back({streams.back().id + 1});
  return answer(stream, reinterpret_cast<CUstream>(&streams.back()));
}

CUresult cuStreamGetCtx(CUstream /*stream*/, CUcontext* context) {
  return answer(context, the_context());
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

// An event holds the sequence number of the last work that it waits for.
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return answer(event, reinterpret_cast<CUevent>(new std::uint64_t));
}

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent event) {
  const Lock lock(machine().mutex);
  if (machine().captures > 0) {
    machine().capture_broken = true;  // Trap: waiting for a context breaks its captures.
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  return answer(reinterpret_cast<std::uint64_t*>(event), machine().submitted);
}

CUresult cuEventQuery(CUevent event) {
  const Lock lock(machine().mutex);
  advance();
  const auto is_behind = [last = *reinterpret_cast<std::uint64_t*>(event)](const Stream& stream) {
    return !stream.queue.empty() && stream.queue.front().sequence <= last;
  };
  return std::ranges::any_of(machine().streams, is_behind) ? CUDA_ERROR_NOT_READY
                                                           : machine().sticky_error;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return driver_call("cuStreamBeginCapture_v2", nullptr, [&](Lock&) {
    ++machine().captures;
    stream_of(stream).capture = new std::vector<Work>;
    return kOk;
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const Lock lock(machine().mutex);
  return answer(status, stream_of(stream).capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                             : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return driver_call("cuStreamEndCapture", nullptr, [&](Lock&) {
    --machine().captures;
    const std::unique_ptr<std::vector<Work>> nodes(stream_of(stream).capture);
    stream_of(stream).capture = nullptr;
    *graph = reinterpret_cast<CUgraph>(new Graph{*nodes});
    return machine().capture_broken ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : kOk;
  });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* handles, std::size_t* count) {
  for (Work& node : graph_of(graph).nodes) {
    if (handles != nullptr) *handles++ = reinterpret_cast<CUgraphNode>(&node);
  }
  return answer(count, graph_of(graph).nodes.size());
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return answer(type, reinterpret_cast<Work*>(node)->kernel != nullptr ? CU_GRAPH_NODE_TYPE_KERNEL
                                                                       : CU_GRAPH_NODE_TYPE_MEMCPY);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const Work& work = *reinterpret_cast<Work*>(node);
  *parameters = {nullptr, work.grid, 1, 1, work.block, 1, 1};
  return cuModuleGetFunction(&parameters->func, nullptr, work.kernel->name);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long flags) {
  const cuGraphInstantiateWithFlags_params parameters{made, graph, flags};
  return driver_call("cuGraphInstantiateWithFlags", &parameters, [&](Lock&) {
    auto* executable = new Graph{graph_of(graph).nodes, ++machine().graphs, machine().patching};
    return answer(made, reinterpret_cast<CUgraphExec>(executable));
  });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo*) {
  return driver_call("cuGraphExecUpdate_v2", &executable, [&](Lock&) {
    graph_of(executable).nodes = graph_of(graph).nodes;
    graph_of(executable).patched = machine().patching;
    return kOk;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const cuGraphLaunch_params parameters{executable, stream};
  return driver_call("cuGraphLaunch", &parameters, [&](Lock&) {
    const Graph& graph = graph_of(executable);
    // Trap: the launch vanishes, with no error.
    if (machine().counting || (machine().patching && !graph.patched)) return kOk;
    // Trap: a later CUPTI neither counts nor records it. Here, it does not run either.
    if (machine().patching && has_fault("cupti-13.5")) return kOk;
    std::uint32_t node = 0;
    for (Work work : graph.nodes) {
      work.graph = graph.id;
      work.node = ++node;
      work.untimed = machine().patching && work.kernel != nullptr;
      submit(std::move(work), stream_of(stream));
    }
    return kOk;
  });
}

}  // extern "C"
