// Words for why a replay gave no figures.
#pragma once

#include "collector/cuda/counter_access.h"
#include "collector/launcher/measure/deadline.h"
#include "collector/launcher/measure/plan.h"

namespace gprof::launcher {

// What made its replay need verifying.
std::string how_it_was_captured(const Candidate& candidate);

// Whether the kernel hung or faulted, which says nothing against the instrument.
bool is_kernels_fault(const cuda::CounterProblem& problem);

Reason reason_for(const cuda::CounterProblem& problem);
Reason waits_for_peer();
Reason only_set_up();
Reason why_plain_run_failed(const Candidate& candidate, const cuda::CounterProblem& problem);

}  // namespace gprof::launcher
