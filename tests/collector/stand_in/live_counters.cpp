// The stand-in's CUPTI: PM sampling. Each burst has 100 samples, and every share reads 50%.
#include <cstdlib>

#include "collector/cuda/api.h"
#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr std::size_t kSamplesOfABurst = 100;
constexpr std::uint64_t kSampleNs = 2000;

constexpr std::size_t kSamplesOfAnImage = 2400;

std::uint64_t burst_start = 0;
int bursts = 0;
int full_images = 0;  // that are left of a burst which lasted too long
bool is_image_full = false;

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
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params*) {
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
  if (full_images > 0) return CUPTI_ERROR_UNKNOWN;  // Trap: all must have been decoded.
  if (++bursts == 1 && has_fault("long-burst")) full_images = 4;
  burst_start = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params*) {
  is_image_full = full_images > 0;
  // Trap: an overflow is an error.
  return is_image_full && full_images-- == 4 ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

// Trap: where NVLink has no links, no sample is called complete.
CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* call) {
  call->numPopulatedSamples = is_image_full ? kSamplesOfAnImage : kSamplesOfABurst;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* call) {
  call->startTimestamp = burst_start + call->sampleIndex * kSampleNs;
  call->endTimestamp = call->startTimestamp + kSampleNs;
  return CUPTI_SUCCESS;
}

}  // extern "C"
