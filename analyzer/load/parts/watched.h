// Leaves a process of --mode watch with only what its windows can tell.
#pragma once

#include "analyzer/load/parts/part.h"

namespace gprof::analyzer {

// Its times must have been judged.
void fit_to_windows(Part& part);

}  // namespace gprof::analyzer
