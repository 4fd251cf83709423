#include "collector/inject/measure/reasons.h"

namespace gprof::inject {
namespace {

Reason describe(Obstacle obstacle) {
  using enum Obstacle;
  switch (obstacle) {
    case kNone:
      break;
    case kFiltered:
      return {"filtered", "--kernels or --skip-kernels leaves it out"};
    case kUnknownCode:
      return {"unknown-code", "its machine code could not be read, so measuring may not be safe"};
    case kCooperative:
      return {"cooperative",
              "it is a cooperative launch, whose blocks might no longer all fit if instrumented"};
    case kPersistent:
      return {"persistent",
              "its blocks may wait for each other, and might no longer all fit if instrumented"};
    case kPrints:
      return {"prints",
              "it can call printf, and measuring would move its output earlier; "
              "--measure-printing accepts that"};
    case kMayWait:
      return {"may-wait",
              "it polls memory in a loop, so it may wait for the host or another kernel"};
    case kOutputPending:
      return {"output-pending",
              "an earlier kernel's printf output was pending, and measuring would move it "
              "earlier; --measure-printing accepts that"};
    case kCapturing:
      return {"capturing", "it was launched while a stream was being captured into a graph"};
    case kOtherContext:
      return {"other-context", "it was launched into a stream of another or a green context"};
    case kShapeLimit:
      return {"shape-limit", "other shapes of this kernel were measured, and this one is minor"};
    case kBudget:
      return {"budget",
              "measuring it did not fit in the time budget; raise --budget, or spend it on fewer "
              "kernels with --kernels"};
    case kTooFewLaunches:
      return {"too-few-launches",
              "too few launches of this shape were left to measure it in place, which takes three"};
    case kThreadsBusy:
      return {"threads-busy", "another thread was in a CUDA call whenever it was tried"};
    case kGpuBusy:
      return {"gpu-busy", "earlier GPU work, which may wait for it, was still running"};
    case kOutlastedDeadline:
      return {"deadline",
              "it did not finish in the time allowed: it is long, or waits for something"};
    case kDisturbed:
      return {"disturbed", "other GPU work ran during the measurement, so that was discarded"};
    case kCountsDisagree:
      return {"counts-disagree",
              "the counts were not those of exactly this launch, so they were discarded"};
    case kContextFailed:
      return {"failed", "an earlier kernel had faulted"};
    case kLaunchFailed:
      return {"launch-failed", "the launch chosen for measuring was refused by the driver"};
    case kSeveralPasses:
      return {"several-passes", "a metric takes several passes, which only replay can give"};
    case kNoValue:
      return {"no-value", "the GPU gave no valid value, or a ratio had nothing to divide by"};
    case kContextEnded:
      return {"context-ended",
              "CUPTI can't count by instruction once a measured context has been reset or "
              "destroyed; choose the later kernels with --kernels or --delay"};
    case kRunEnded:
      return {"run-ended", "the run ended before it could be measured"};
    case kNoSamples:
      return {"no-samples", "it ended before a sample was taken"};
    case kOneLane:
      return {"one-lane", "its blocks have one thread, so there are no lanes to compare"};
    case kTooManyAccesses:
      return {"too-large",
              "it has more memory instructions than the 8,000 or so that can be counted"};
    case kGraphHasNoCounters:
      return {"graph", "hardware counters can't be read for one kernel of a graph"};
    case kGraphMayWait:
      return {"graph-unsafe", "its graph has a node that may wait, print, loop or run on the host"};
    case kGraphSummed:
      return {"graph-summed",
              "in a graph, the counts of all shapes of a kernel are summed under the first"};
    case kGraphChanged:
      return {"graph-changed", "its graph was updated before it could be measured"};
    case kGraphUnsupported:
      return {"graph-unsupported",
              "from its release 13.3 on, CUPTI can't count inside a graph; name an earlier one "
              "with --cupti, or run the program without graphs"};
    case kGraphLaunchedOnce:
      return {"too-few-launches", "its graph is measured on a second launch, and had none"};

    case kReplayOff:
      return {"", "--no-replay was given"};
    case kSampling:
      return {"", "--mode stalls replays nothing"};
    case kNoCheckpoints:
      return {"", "CUPTI's libcheckpoint.so is missing or can't save this program's memory"};
    case kRestoreFailed:
      return {"", "an earlier restore failed"};
    case kSeveralThreads:
      return {"", "several threads use CUDA"};
    case kPinnedMemory:
      return {"", "the program has pinned host memory"};
    case kManagedMemory:
      return {"", "the program has managed memory"};
    case kMappedMemory:
      return {"", "the program has pooled or virtually mapped memory"};
    case kSharedMemory:
      return {"", "the program shares memory with another GPU, context or process"};
    case kSurfaces:
      return {"", "the program writes to surfaces"};
    case kHostMemoryReachable:
      return {"", "the kernel may write ordinary host memory"};
    case kCallsSystem:
      return {"", "the kernel can call malloc or printf, or launch kernels"};
    case kSignalsEvents:
      return {"", "the launch signals an event"};
    case kMuchMemory:
      return {"", "too much device memory is in use to copy it"};
  }
  return {};
}

}  // namespace

Reason reason_for(Obstacle obstacle, Obstacle to_replay) {
  Reason reason = describe(obstacle);
  const bool replay_would_do = obstacle == Obstacle::kTooFewLaunches ||
                               obstacle == Obstacle::kMayWait ||
                               obstacle == Obstacle::kSeveralPasses;
  if (replay_would_do && to_replay != Obstacle::kNone) {
    reason.text += "; it was not replayed because " + describe(to_replay).text;
  }
  return reason;
}

}  // namespace gprof::inject
