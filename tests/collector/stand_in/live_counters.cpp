// The stand-in's CUPTI: PM sampling. Each burst has 100 samples, and every share reads 50%.
#include <cstdlib>
#include <utility>

#include "collector/cuda/api.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr std::size_t kSamplesOfABurst = 100;
constexpr std::uint64_t kSampleNs = 2000;

constexpr std::uint64_t kBufferNs = 11'000'000;

std::uint64_t burst_start = 0;
bool wraps = false;
bool has_overflowed = false;
bool is_decoded = true;

}  // namespace

extern "C" {

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params*) {
  if (has_fault("live-counters-crash")) std::abort();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params*) {
  return CUPTI_SUCCESS;
}

// Trap: only this call finds that another process has the counters.
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* call) {
  const bool is_of_12_6 = call->structSize == CUPTI_PROFILER_STRUCT_SIZE(
                                                  CUpti_PmSampling_SetConfig_Params, triggerMode);
  if (has_fault("cupti-12.6") && !is_of_12_6) return CUPTI_ERROR_INVALID_PARAMETER;
#if CUPTI_API_VERSION >= 26
  wraps = !is_of_12_6 && !has_fault("burst-overflows") &&
          call->hwBufferAppendMode == CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_LATEST;
#endif
  if (has_fault("counters-denied")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  return has_fault("counters-busy") ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* call) {
  CUpti_RangeProfiler_GetCounterDataSize_Params ranges{.pMetricNames = call->pMetricNames,
                                                       .numMetrics = call->numMetrics,
                                                       .maxNumOfRanges = call->maxSamples};
  const CUptiResult result = cuptiRangeProfilerGetCounterDataSize(&ranges);
  call->counterDataSize = ranges.counterDataSize;
  return result;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params*) {
  if (!std::exchange(is_decoded, false)) return CUPTI_ERROR_UNKNOWN;  // Trap: all must be decoded.
  burst_start = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params*) {
  // By the clock only where that is mended, so that a busy machine fails no test.
  has_overflowed = has_fault("burst-overflows") || (wraps && now() - burst_start > kBufferNs);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* call) {
  // Trap: an overflow is an error, and a lasting one unless the buffer wraps around.
  call->overflow = has_overflowed && !wraps ? 1 : 0;
  if (call->overflow != 0) return CUPTI_ERROR_OUT_OF_MEMORY;
  if (std::exchange(has_overflowed, false)) return CUPTI_ERROR_UNKNOWN;
  call->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
  is_decoded = true;
  return CUPTI_SUCCESS;
}

// Trap: where NVLink has no links, no sample is called complete.
CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* call) {
  call->numPopulatedSamples = kSamplesOfABurst;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* call) {
  call->startTimestamp = burst_start + call->sampleIndex * kSampleNs;
  call->endTimestamp = call->startTimestamp + kSampleNs;
  return CUPTI_SUCCESS;
}

}  // extern "C"
