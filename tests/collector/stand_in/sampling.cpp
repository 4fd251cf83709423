// The stand-in's PC sampling. Each warp is seen three times waiting for memory, and once running.
#include <cupti_pcsampling.h>

#include <array>
#include <cstring>

#include "tests/collector/stand_in/machine.h"

namespace {

using gprof::stand_in::machine;

constexpr std::array kStallReasons = {"smsp__pcsamp_sample_count",
                                      "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
                                      "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued",
                                      "smsp__pcsamp_warps_issue_stalled_selected"};

}  // namespace

extern "C" {

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams*) {
  return gprof::stand_in::has_fault("counters-denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
                                                       : CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* call) {
  *call->numStallReasons = kStallReasons.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams* call) {
  for (std::uint32_t i = 0; i < kStallReasons.size(); ++i) {
    call->stallReasonIndex[i] = i;
    std::strcpy(call->stallReasons[i], kStallReasons[i]);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams*) {
  const gprof::stand_in::Lock lock(machine().mutex);
  machine().sampling = !machine().has_patched;  // Trap: after SASS metrics it finds nothing.
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams*) {
  const gprof::stand_in::Lock lock(machine().mutex);
  machine().sampling = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams* call) {
  const gprof::stand_in::Lock lock(machine().mutex);
  auto& data = *static_cast<CUpti_PCSamplingData*>(call->pcSamplingData);
  data.totalNumPcs = 0;
  for (const gprof::stand_in::Work& work : machine().sampled) {
    CUpti_PCSamplingPCData& instruction = data.pPcData[data.totalNumPcs++];
    instruction.functionName = const_cast<char*>(work.kernel->name);
    instruction.stallReasonCount = 2;
    instruction.stallReason[0] = {1, 3 * work.warps()};
    instruction.stallReason[1] = {3, work.warps()};
  }
  machine().sampled.clear();
  return CUPTI_SUCCESS;
}

}  // extern "C"
