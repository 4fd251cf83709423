#include "collector/launcher/measure/reasons.h"

#include "collector/launcher/measure/replay_process.h"

namespace gprof::launcher {

std::string how_it_was_captured(const Candidate& candidate) {
  if (candidate.replay.memory == format::kMemoryPart) {
    return "only a part of its memory could be captured within the budget and a quarter of the "
           "free host memory";
  }
  if (candidate.replay.memory == format::kMemoryBefore) return "it polls memory";
  return candidate.capture->is_graph
             ? "its graph could not be captured exactly as it ran"
             : "its memory could only be captured later, as the program was timing it or other "
               "work was running";
}

bool is_kernels_fault(const cuda::CounterProblem& problem) {
  return problem.code == kReplayHung || problem.code == replay::kFaulted;
}

Reason reason_for(const cuda::CounterProblem& problem) {
  if (problem.code == kReplayHung) return {problem.code, "its replay did not end in time"};
  if (problem.code == replay::kFaulted)
    return {problem.code, "its replay faulted with " + problem.cause};
  return {problem.code, problem.cause};
}

Reason waits_for_peer() {
  return {"needs-peer",
          "it may wait for the host or for another kernel, which a replay does not have"};
}

Reason only_set_up() {
  return {"set-apart", "it ran only in start-up, warm-up or autotuning"};
}

Reason why_plain_run_failed(const Candidate& candidate, const cuda::CounterProblem& problem) {
  if (problem.code == kReplayHung && candidate.launch().may_wait) return waits_for_peer();
  Reason reason = reason_for(problem);
  if (candidate.replay.memory != format::kMemoryBefore) {
    reason.text += "; " + how_it_was_captured(candidate);
  } else if (problem.code == replay::kFaulted) {
    reason.text +=
        "; it may use function pointers, the device's heap or ordinary host memory, which are not "
        "captured";
  }
  return reason;
}

}  // namespace gprof::launcher
