// The stand-in's CUPTI: counters and source counts.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "collector/cuda/api.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr CUptiResult kDone = CUPTI_SUCCESS;

using Names = std::vector<std::string>;

// A counter data image holds one for each range.
struct Counted {
  std::size_t ranges;
  double duration;
  double instructions;
  double sectors;
};
Counted* counter_image = nullptr;
std::size_t passes_left = 0;  // that the caller has yet to run
Names& configured_metrics = *new Names;

// A source metric's id is its position.
constexpr std::array<std::string_view, 6> kSourceMetrics = {
    "smsp__sass_inst_executed",
    "smsp__sass_thread_inst_executed",
    "smsp__sass_inst_executed_op_global_ld",
    "smsp__sass_sectors_mem_global",
    "smsp__sass_sectors_mem_global_ideal",
    "smsp__sass_thread_inst_executed_pred_on"};

CUptiResult counter_access() {
  if (!machine().profiler_started) return CUPTI_ERROR_NOT_INITIALIZED;
  if (has_fault("counters-denied")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  return has_fault("counters-busy") ? CUPTI_ERROR_HARDWARE_BUSY : kDone;
}

bool exists(std::string_view metric) {
  if (metric.starts_with("sm__ops_path"))
    return metric.starts_with("sm__ops_path_tensor_src_fp16.");
  return metric.find('.') != metric.npos &&
         !(has_fault("integrated") && metric.starts_with("dram__"));
}

bool are_further(const Names& metrics) {
  return std::ranges::count(metrics, "idc__requests.sum") > 0;
}

CUptiResult set(bool& flag, bool value) {
  const Lock lock(machine().mutex);
  flag = value;
  return kDone;
}

}  // namespace

extern "C" {

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params*) {
  return set(machine().profiler_started, true);
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* call) {
  call->pChipName = "GH100";
  return kDone;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* call) {
  // Trap: CUPTI 13.5 sets a member that older headers lack, whatever size the block states.
  if (has_fault("cupti-13.5")) std::memset(&call->pHostObject + 1, 0, sizeof(void*));
  call->pHostObject = reinterpret_cast<CUpti_Profiler_Host_Object*>(new Names);
  return kDone;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* call) {
  delete reinterpret_cast<Names*>(call->pHostObject);
  return kDone;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* call) {
  Names& names = *reinterpret_cast<Names*>(call->pHostObject);
  names.assign(call->ppMetricNames, call->ppMetricNames + call->numMetrics);
  return std::ranges::all_of(names, exists) ? kDone : CUPTI_ERROR_INVALID_METRIC_NAME;
}

CUptiResult cuptiProfilerHostGetMetricProperties(
    CUpti_Profiler_Host_GetMetricProperties_Params* call) {
  return exists(call->pMetricName) ? kDone : CUPTI_ERROR_INVALID_METRIC_NAME;
}

// The image's size is its number of passes.
CUptiResult cuptiProfilerHostGetConfigImageSize(
    CUpti_Profiler_Host_GetConfigImageSize_Params* call) {
  const auto is_throughput = [](const std::string& name) {
    return name.starts_with("sm__throughput");
  };
  const Names& names = *reinterpret_cast<Names*>(call->pHostObject);
  call->configImageSize = std::ranges::any_of(names, is_throughput) ? 7
                          : are_further(names)                      ? 4
                                                                    : 1;
  return kDone;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params*) {
  return kDone;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* call) {
  call->numOfPasses = call->configImageSize;
  return kDone;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params* call) {
  const auto& counted = reinterpret_cast<const Counted*>(call->pCounterDataImage)[call->rangeIndex];
  for (std::size_t i = 0; i < call->numMetrics; ++i) {
    const std::string_view name = call->ppMetricNames[i];
    call->pMetricValues[i] = name.starts_with("gpu__time")             ? counted.duration
                             : name == "l1tex__t_sectors_pipe_lsu.sum" ? counted.sectors
                             : name.find(".pct") != name.npos          ? 50
                                                                       : counted.instructions;
    if (std::ranges::count(configured_metrics, name) == 0) call->pMetricValues[i] = NAN;
  }
  return kDone;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params*) {
  return counter_access();
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params*) {
  configured_metrics.clear();
  return kDone;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(
    CUpti_RangeProfiler_GetCounterDataSize_Params* call) {
  // Trap: a session keeps to its first metrics, and others read as NaN.
  if (configured_metrics.empty()) {
    configured_metrics.assign(call->pMetricNames, call->pMetricNames + call->numMetrics);
  }
  call->counterDataSize = sizeof(Counted) * call->maxNumOfRanges;
  return kDone;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params*) {
  return kDone;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* call) {
  counter_image = reinterpret_cast<Counted*>(call->pCounterDataImage);
  passes_left = call->replayMode == CUPTI_UserReplay ? call->configSize : 1;
  if (are_further(configured_metrics) && has_fault("further-counters-crash")) std::abort();
  if (passes_left > 1 && has_fault("one-pass-in-user-replay")) return CUPTI_ERROR_UNKNOWN;
  return kDone;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params*) {
  return set(machine().counting, true);
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params*) {
  return set(machine().in_pushed_range, true);
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params*) {
  return set(machine().in_pushed_range, false);
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params*) {
  const Lock lock(machine().mutex);
  // A range is there only when all its passes have run.
  if (--passes_left > 0) machine().counted.clear();
  machine().counting = false;
  return kDone;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params*) {
  const Lock lock(machine().mutex);
  for (const Work& work : machine().counted) {
    // Trap: some releases read zeros, with no error.
    const unsigned instructions = has_fault("zeros") ? 0 : work.warps() * work.kernel->instructions;
    *counter_image++ = {machine().counted.size(), static_cast<double>(work.duration),
                        static_cast<double>(instructions), static_cast<double>(work.sectors)};
  }
  machine().counted.clear();
  return kDone;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params* call) {
  call->numTotalRanges = reinterpret_cast<const Counted*>(call->pCounterDataImage)->ranges;
  return kDone;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params* call) {
  call->metric.metricId =
      std::ranges::find(kSourceMetrics, call->pMetricName) - kSourceMetrics.begin();
  return kDone;
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params*) {
  static bool configured = false;
  if (configured) return CUPTI_ERROR_OUT_OF_MEMORY;  // Trap: only once a process.
  configured = counter_access() == kDone;
  return counter_access();
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params*) {
  if (!machine().profiler_started) return CUPTI_ERROR_NOT_INITIALIZED;
  if (has_fault("source-crashes")) std::abort();  // Trap: some releases do.
  set(machine().has_patched, true);
  return set(machine().patching, true);
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params*) {
  return set(machine().patching, false);
}

// Each kernel is one load, at offset 0.
CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params* call) {
  const Lock lock(machine().mutex);
  call->numOfPatchedInstructionRecords = machine().source_counts.size() * kSourceMetrics.size();
  call->numOfInstances = 1;
  return kDone;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params* call) {
  const Lock lock(machine().mutex);
  CUpti_SassMetrics_Data* record = call->pMetricsData;
  for (const auto& [name, counts] : machine().source_counts) {
    const std::array values = {counts.warps,   counts.warps * 32, counts.warps,
                               counts.sectors, counts.warps * 4,  counts.warps * 32};
    for (std::size_t metric = 0; metric < values.size(); ++metric, ++record) {
      record->functionName = find_kernel(name)->name;
      record->pInstanceValues[0] = {metric, values[metric]};
    }
  }
  machine().source_counts.clear();
  return kDone;
}

}  // extern "C"
