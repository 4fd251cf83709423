// What decides how a graph can be timed. These read it as it is instantiated, in its context.
#pragma once

#include "collector/cuda/api.h"
#include "collector/inject/driver_calls.h"
#include "collector/inject/trace/code_facts.h"

namespace gprof::inject {

// CUPTI's timing of nodes crashes such a graph, with an illegal instruction.
bool has_kernel_that_launches_kernels(CUgraph graph, CodeFacts& facts);

// CUPTI 12's record of a whole graph starts with these, and leaves out what comes before them.
bool begins_with_kernels_or_memsets(CUgraph graph);

// How many records each launch has. 0 unless it is large, always does the same, and waits for
// nothing else.
std::size_t nodes_to_sample(CUgraph graph, CodeFacts& facts);

bool may_be_launched_from_device(const DriverCall& instantiation, const CUpti_CallbackData& data);

}  // namespace gprof::inject
