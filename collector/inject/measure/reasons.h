// Why a launch is not measured, as a stable code and in plain words.
#pragma once

#include <exception>
#include <string>

namespace gprof::inject {

enum class Obstacle {
  kNone,
  // To any measurement.
  kFiltered,
  kUnknownCode,
  kCooperative,
  kPersistent,
  kPrints,
  kMayWait,
  kOutputPending,
  kCapturing,
  kOtherContext,
  kShapeLimit,
  kBudget,
  kTooFewLaunches,
  kThreadsBusy,
  kGpuBusy,
  kOutlastedDeadline,
  kDisturbed,
  kCountsDisagree,
  kContextFailed,
  kLaunchFailed,
  kSeveralPasses,
  kNoValue,
  kContextEnded,
  kRunEnded,
  kNoSamples,
  kOneLane,
  kTooManyAccesses,
  kGraphHasNoCounters,
  kGraphMayWait,
  kGraphSummed,
  kGraphChanged,
  kGraphUnsupported,
  kGraphLaunchedOnce,
  // To replay only.
  kReplayOff,
  kSampling,
  kNoCheckpoints,
  kRestoreFailed,
  kSeveralThreads,
  kPinnedMemory,
  kManagedMemory,
  kMappedMemory,
  kSharedMemory,
  kSurfaces,
  kHostMemoryReachable,
  kCallsSystem,
  kSignalsEvents,
  kMuchMemory,
};

struct Reason {
  std::string code;
  std::string text;
};

// `to_replay` is named where it is part of the cause.
Reason reason_for(Obstacle obstacle, Obstacle to_replay = Obstacle::kNone);

inline Reason reason_for(const std::exception& error) {
  return {"failed", error.what()};
}

}  // namespace gprof::inject
