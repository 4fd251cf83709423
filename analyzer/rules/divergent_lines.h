// What divergent-branch and uneven-lanes share: summing by source line, and the thresholds.
#pragma once

#include <vector>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

struct DivergentLine {
  Finding finding;   // all that a rule fills in, but for the title and the advice
  double lanes = 0;  // active, on average, in the code that it narrows
  bool is_loop = false;
  bool is_elected_lane = false;  // as in `if (lane == 0) atomicAdd(...)`
};

std::vector<DivergentLine> divergent_lines(const MeasuredKernel& kernel);

}  // namespace gprof::analyzer
