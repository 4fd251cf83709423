// Finds the atomics that queue for one address. The rules about memory leave those alone.
#pragma once

#include <vector>

#include "analyzer/rules/wasteful_lines.h"

namespace gprof::analyzer {

struct ContendedLine {
  Instructions instructions;
  bool is_shared = false;
  double updates = 0;    // by lanes
  double in_a_warp = 1;  // how many of a warp's lanes update one address, at least
  double tries = 1;      // for each update, where it is a loop of compare-and-swap
  double share = 0;      // of the launch's time that they can hold up
};

std::vector<ContendedLine> contended_lines(const MeasuredKernel& kernel);

bool is_contended(const std::vector<ContendedLine>& contended, const WastefulLine& line);

}  // namespace gprof::analyzer
