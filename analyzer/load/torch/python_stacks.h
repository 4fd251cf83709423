// Gives each CUDA call the Python functions and operators that it was made in.
#pragma once

#include "analyzer/load/torch/recording.h"

namespace gprof::analyzer::torch {

// It also places the tensors, and makes samples of Python's calls. Without with_stack, there are
// only operators. The spans are in order of thread and start, with the outer one first.
void write_stacks(Recording& recording);

}  // namespace gprof::analyzer::torch
