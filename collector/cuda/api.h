// Every driver and CUPTI function that the collector calls, loaded at run time.
#pragma once

#include <cuda.h>
#include <cudaProfiler.h>
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace gprof::cuda {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, CUptiResult result = CUPTI_ERROR_UNKNOWN)
      : std::runtime_error(message), cupti_result_(result) {}
  Error(const std::string& message, CUresult result)
      : std::runtime_error(message), driver_result_(result) {}

  [[nodiscard]] CUptiResult cupti_result() const { return cupti_result_; }
  [[nodiscard]] CUresult driver_result() const { return driver_result_; }

 private:
  CUptiResult cupti_result_ = CUPTI_ERROR_UNKNOWN;
  CUresult driver_result_ = CUDA_ERROR_UNKNOWN;
};

// Whether a kernel has faulted. Every later call in its context then fails the same way.
bool is_kernel_fault(CUresult result);
std::string name_of(CUresult result);

[[noreturn]] void throw_error(const char* function, CUresult result);
[[noreturn]] void throw_error(const char* function, CUptiResult result);

template <class Signature>
struct Function;

// A function that the library lacks answers "not supported".
template <class Result, class... Arguments>
struct Function<Result(Arguments...)> {
  const char* name;
  Result (*address)(Arguments...) = nullptr;

  Result operator()(Arguments... arguments) const {
    if (address != nullptr) return address(arguments...);
    if constexpr (std::is_same_v<Result, CUresult>) {
      return CUDA_ERROR_NOT_SUPPORTED;
    } else {
      return CUPTI_ERROR_API_NOT_IMPLEMENTED;
    }
  }

  // Throws Error on failure.
  void checked(Arguments... arguments) const {
    const Result result = (*this)(arguments...);
    if (result != Result{}) throw_error(name, result);
  }
};

#define GPROF_DRIVER_FUNCTIONS(X)  \
  X(cuArray3DCreate)               \
  X(cuArray3DGetDescriptor)        \
  X(cuArrayDestroy)                \
  X(cuCtxGetCacheConfig)           \
  X(cuCtxGetDevice)                \
  X(cuCtxGetLimit)                 \
  X(cuCtxPopCurrent)               \
  X(cuCtxPushCurrent)              \
  X(cuCtxRecordEvent)              \
  X(cuCtxSetLimit)                 \
  X(cuCtxSynchronize)              \
  X(cuDeviceGetAttribute)          \
  X(cuDeviceGetCount)              \
  X(cuDeviceGetName)               \
  X(cuDeviceGetUuid)               \
  X(cuDevicePrimaryCtxRetain)      \
  X(cuDeviceTotalMem)              \
  X(cuDriverGetVersion)            \
  X(cuEventCreate)                 \
  X(cuEventDestroy)                \
  X(cuEventElapsedTime)            \
  X(cuEventQuery)                  \
  X(cuEventRecord)                 \
  X(cuFuncGetAttribute)            \
  X(cuFuncGetModule)               \
  X(cuFuncGetName)                 \
  X(cuFuncGetParamInfo)            \
  X(cuFuncLoad)                    \
  X(cuFuncSetAttribute)            \
  X(cuGetErrorName)                \
  X(cuGraphChildGraphNodeGetGraph) \
  X(cuGraphGetEdges_v2)            \
  X(cuGraphGetNodes)               \
  X(cuGraphGetRootNodes)           \
  X(cuGraphKernelNodeGetAttribute) \
  X(cuGraphKernelNodeGetParams)    \
  X(cuGraphMemAllocNodeGetParams)  \
  X(cuGraphMemcpyNodeGetParams)    \
  X(cuGraphMemsetNodeGetParams)    \
  X(cuGraphNodeGetType)            \
  X(cuInit)                        \
  X(cuKernelGetFunction)           \
  X(cuKernelGetName)               \
  X(cuLaunchKernel)                \
  X(cuLaunchKernelEx)              \
  X(cuMemAddressFree)              \
  X(cuMemAddressReserve)           \
  X(cuMemAlloc)                    \
  X(cuMemCreate)                   \
  X(cuMemGetAllocationGranularity) \
  X(cuMemHostAlloc)                \
  X(cuMemMap)                      \
  X(cuMemRelease)                  \
  X(cuMemSetAccess)                \
  X(cuMemUnmap)                    \
  X(cuMemcpy3DAsync)               \
  X(cuMemcpyAsync)                 \
  X(cuMemcpyDtoH)                  \
  X(cuMemcpyHtoD)                  \
  X(cuMemsetD2D16Async)            \
  X(cuMemsetD2D32Async)            \
  X(cuMemsetD2D8Async)             \
  X(cuMemsetD32Async)              \
  X(cuMemsetD8Async)               \
  X(cuMipmappedArrayCreate)        \
  X(cuMipmappedArrayDestroy)       \
  X(cuMipmappedArrayGetLevel)      \
  X(cuModuleGetFunction)           \
  X(cuModuleGetGlobal)             \
  X(cuModuleLoadData)              \
  X(cuModuleUnload)                \
  X(cuPointerGetAttributes)        \
  X(cuProfilerStart)               \
  X(cuProfilerStop)                \
  X(cuStreamCreate)                \
  X(cuStreamIsCapturing)           \
  X(cuStreamQuery)                 \
  X(cuSurfObjectCreate)            \
  X(cuSurfObjectDestroy)           \
  X(cuTexObjectCreate)             \
  X(cuTexObjectDestroy)            \
  X(cuThreadExchangeStreamCaptureMode)

#define GPROF_CUPTI_FUNCTIONS(X)                  \
  X(cuptiActivityConfigureUnifiedMemoryCounter)   \
  X(cuptiActivityDisable)                         \
  X(cuptiActivityEnable)                          \
  X(cuptiActivityFlushAll)                        \
  X(cuptiActivityGetNextRecord)                   \
  X(cuptiActivityGetNumDroppedRecords)            \
  X(cuptiActivityRegisterCallbacks)               \
  X(cuptiActivityRegisterTimestampCallback)       \
  X(cuptiActivitySetAttribute)                    \
  X(cuptiDeviceGetChipName)                       \
  X(cuptiEnableCallback)                          \
  X(cuptiGetCallbackName)                         \
  X(cuptiGetContextId)                            \
  X(cuptiGetDeviceId)                             \
  X(cuptiGetGraphExecId)                          \
  X(cuptiGetGraphNodeId)                          \
  X(cuptiGetResultString)                         \
  X(cuptiGetStreamIdEx)                           \
  X(cuptiGetVersion)                              \
  X(cuptiPCSamplingDisable)                       \
  X(cuptiPCSamplingEnable)                        \
  X(cuptiPCSamplingGetData)                       \
  X(cuptiPCSamplingGetNumStallReasons)            \
  X(cuptiPCSamplingGetStallReasons)               \
  X(cuptiPCSamplingSetConfigurationAttribute)     \
  X(cuptiPCSamplingStart)                         \
  X(cuptiPCSamplingStop)                          \
  X(cuptiPmSamplingCounterDataGetSampleInfo)      \
  X(cuptiPmSamplingCounterDataImageInitialize)    \
  X(cuptiPmSamplingDecodeData)                    \
  X(cuptiPmSamplingDisable)                       \
  X(cuptiPmSamplingEnable)                        \
  X(cuptiPmSamplingGetCounterDataInfo)            \
  X(cuptiPmSamplingGetCounterDataSize)            \
  X(cuptiPmSamplingSetConfig)                     \
  X(cuptiPmSamplingStart)                         \
  X(cuptiPmSamplingStop)                          \
  X(cuptiProfilerHostConfigAddMetrics)            \
  X(cuptiProfilerHostDeinitialize)                \
  X(cuptiProfilerHostEvaluateToGpuValues)         \
  X(cuptiProfilerHostGetBaseMetrics)              \
  X(cuptiProfilerHostGetConfigImage)              \
  X(cuptiProfilerHostGetConfigImageSize)          \
  X(cuptiProfilerHostGetMetricProperties)         \
  X(cuptiProfilerHostGetNumOfPasses)              \
  X(cuptiProfilerHostInitialize)                  \
  X(cuptiProfilerInitialize)                      \
  X(cuptiRangeProfilerCounterDataImageInitialize) \
  X(cuptiRangeProfilerDecodeData)                 \
  X(cuptiRangeProfilerDisable)                    \
  X(cuptiRangeProfilerEnable)                     \
  X(cuptiRangeProfilerGetCounterDataInfo)         \
  X(cuptiRangeProfilerGetCounterDataSize)         \
  X(cuptiRangeProfilerPopRange)                   \
  X(cuptiRangeProfilerPushRange)                  \
  X(cuptiRangeProfilerSetConfig)                  \
  X(cuptiRangeProfilerStart)                      \
  X(cuptiRangeProfilerStop)                       \
  X(cuptiSassMetricsDisable)                      \
  X(cuptiSassMetricsEnable)                       \
  X(cuptiSassMetricsFlushData)                    \
  X(cuptiSassMetricsGetDataProperties)            \
  X(cuptiSassMetricsGetProperties)                \
  X(cuptiSassMetricsSetConfig)                    \
  X(cuptiSetThreadIdType)                         \
  X(cuptiSubscribe)

// Two steps, so that cuda.h's macros first turn cuMemAlloc into cuMemAlloc_v2.
#define GPROF_QUOTED(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none
#define GPROF_MEMBER(name) Function<decltype(::name)> name{GPROF_QUOTED(name)};
// NOLINTEND(bugprone-macro-parentheses)

struct Api {
  GPROF_DRIVER_FUNCTIONS(GPROF_MEMBER)
  GPROF_CUPTI_FUNCTIONS(GPROF_MEMBER)
};

const Api& api();

// These fill the table, and throw Error with a message for the user.
void load_driver();
// Returns the library's path. `chosen` is the user's choice, or empty.
std::string load_cupti(const std::string& chosen);
std::uint32_t cupti_version();  // 0 if CUPTI is not loaded
bool cupti_is_of_cuda_12();

// CUPTI opens its large library of counters by name alone, which fails unless its folder is on the
// library path. Once this has loaded the copy beside CUPTI, that name finds it.
void load_counter_library();

// CUPTI 13.5 writes to a member that older headers lack, whatever size the block states.
template <class Block>
struct WithRoom {
  Block block;
  std::array<std::byte, 64> room{};
};

}  // namespace gprof::cuda

// Declares one of CUPTI's versioned parameter blocks, zeroed but for its size.
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none
#define GPROF_PARAMS(Type, variable)                                      \
  gprof::cuda::WithRoom<Type> variable##_with_room{{Type##_STRUCT_SIZE}}; \
  Type& variable = variable##_with_room.block
// NOLINTEND(bugprone-macro-parentheses)
