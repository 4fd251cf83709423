// The steps of several processes and GPUs together.
#pragma once

#include <vector>

#include "analyzer/model/renumbering.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

inline constexpr std::size_t kMostSlowSteps = 20;

// Sets the figures of all of `steps.loops` together, from those of each.
void combine_loops(Steps& steps);

// One for each step's number, the slowest first.
void keep_slowest(std::vector<SlowStep>& slow);

// Adds those of a group of a job's processes, in bounded memory.
void add_steps(Steps& job, Steps group, const Renumbering& places);
// `shifts` moves each process to the job's time axis.
void finish_steps(Steps& job, const std::vector<Time>& shifts);

}  // namespace gprof::analyzer
