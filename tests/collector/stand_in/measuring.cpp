// The stand-in's CUPTI: counters, source counts and checkpoints.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <thread>

#include "collector/cuda/api.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;
using NV::Cupti::Checkpoint::CUpti_Checkpoint;

namespace {

constexpr CUptiResult kDone = CUPTI_SUCCESS;

using Names = std::vector<std::string>;
using SavedMemory = std::map<void*, std::string>;

// What a counter data image holds.
struct Counted {
  std::size_t ranges;
  double duration;
  double warps;
};
Counted* counter_image = nullptr;
Names& configured_metrics = *new Names;

// A source metric's id is its position.
constexpr std::array<std::string_view, 5> kSourceMetrics = {
    "smsp__sass_inst_executed", "smsp__sass_thread_inst_executed",
    "smsp__sass_inst_executed_op_global_ld", "smsp__sass_sectors_mem_global",
    "smsp__sass_sectors_mem_global_ideal"};

CUptiResult counter_access() {
  if (!machine().profiler_started) return CUPTI_ERROR_NOT_INITIALIZED;
  if (has_fault("counters-denied")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  return has_fault("counters-busy") ? CUPTI_ERROR_HARDWARE_BUSY : kDone;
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
  const auto has_ending = [](const std::string& name) { return name.find('.') != name.npos; };
  return std::ranges::all_of(names, has_ending) ? kDone : CUPTI_ERROR_INVALID_METRIC_NAME;
}

// The image's size is its number of passes.
CUptiResult cuptiProfilerHostGetConfigImageSize(
    CUpti_Profiler_Host_GetConfigImageSize_Params* call) {
  const auto is_throughput = [](const std::string& name) {
    return name.starts_with("sm__throughput");
  };
  call->configImageSize =
      std::ranges::any_of(*reinterpret_cast<Names*>(call->pHostObject), is_throughput) ? 7 : 1;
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
  const auto& counted = *reinterpret_cast<const Counted*>(call->pCounterDataImage);
  for (std::size_t i = 0; i < call->numMetrics; ++i) {
    const std::string_view name = call->ppMetricNames[i];
    call->pMetricValues[i] = name.starts_with("gpu__time")    ? counted.duration
                             : name.find(".pct") != name.npos ? 50
                                                              : counted.warps;
    if (std::ranges::count(configured_metrics, name) == 0) call->pMetricValues[i] = NAN;
  }
  return kDone;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params*) {
  // Trap: the profiler is destroyed at exit, before handlers that were registered earlier run.
  [[maybe_unused]] static const int registered = std::atexit([] {
    set(machine().profiler_destroyed, true);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  });
  set(machine().profiler_enabled, counter_access() == kDone);
  return counter_access();
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params*) {
  configured_metrics.clear();
  return set(machine().profiler_enabled, false);
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(
    CUpti_RangeProfiler_GetCounterDataSize_Params* call) {
  // Trap: a session keeps to its first metrics, and others read as NaN.
  if (configured_metrics.empty()) {
    configured_metrics.assign(call->pMetricNames, call->pMetricNames + call->numMetrics);
  }
  call->counterDataSize = sizeof(Counted);
  return kDone;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params*) {
  return kDone;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* call) {
  counter_image = reinterpret_cast<Counted*>(call->pCounterDataImage);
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
  return set(machine().counting, false);
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params*) {
  const Lock lock(machine().mutex);
  for (const Work& work : machine().counted) {
    // Trap: the first CUPTI 13.2 reads zeros, with no error.
    const unsigned warps = has_fault("cupti-13.2") || has_fault("zeros") ? 0 : work.warps();
    *counter_image = {machine().counted.size(), static_cast<double>(work.duration),
                      static_cast<double>(warps)};
  }
  machine().counted.clear();
  return kDone;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params* call) {
  call->numTotalRanges = reinterpret_cast<const Counted*>(call->pCounterDataImage)->ranges;
  return kDone;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams* call) {
  call->cubinCrc = crc_of({static_cast<const char*>(call->cubin), call->cubinSize});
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

CUptiResult cuptiSassMetricsUnsetConfig(CUpti_SassMetricsUnsetConfig_Params*) {
  if (!machine().profiler_started) return CUPTI_ERROR_NOT_INITIALIZED;
  return set(machine().has_patched, false);
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params*) {
  if (!machine().profiler_started) return CUPTI_ERROR_NOT_INITIALIZED;
  if (has_fault("cupti-13.5.1")) std::abort();  // Trap: it crashes the program.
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
    const std::array values = {counts.warps, counts.warps * 32, counts.warps, counts.sectors,
                               counts.warps * 4};
    for (std::size_t metric = 0; metric < values.size(); ++metric, ++record) {
      record->cubinCrc = crc_of(machine().cubin);
      record->functionName = find_kernel(name)->name;
      record->pInstanceValues[0] = {metric, values[metric]};
    }
  }
  machine().source_counts.clear();
  return kDone;
}

CUptiResult cuptiCheckpointSave(CUpti_Checkpoint* checkpoint) {
  if (has_fault("save-fails")) return CUPTI_ERROR_OUT_OF_MEMORY;
  Lock lock(machine().mutex);
  wait(lock, nullptr);  // Trap: with no time limit.
  auto* saved = new SavedMemory;
  for (const auto& [address, allocation] : machine().memory) {
    if (allocation.in_checkpoints) {
      (*saved)[address].assign(static_cast<const char*>(address), allocation.bytes);
    }
  }
  checkpoint->pPriv = saved;
  return kDone;
}

CUptiResult cuptiCheckpointRestore(CUpti_Checkpoint* checkpoint) {
  static int restores = 0;
  if (has_fault("restore-fails") && ++restores > 1) return CUPTI_ERROR_UNKNOWN;
  Lock lock(machine().mutex);
  wait(lock, nullptr);
  for (const auto& [address, bytes] : *static_cast<SavedMemory*>(checkpoint->pPriv)) {
    std::memcpy(address, bytes.data(), bytes.size());
  }
  return kDone;
}

CUptiResult cuptiCheckpointFree(CUpti_Checkpoint* checkpoint) {
  Lock lock(machine().mutex);
  wait(lock, nullptr);
  delete static_cast<SavedMemory*>(checkpoint->pPriv);
  return kDone;
}

}  // extern "C"
