// How a kernel's time changed, and how much of that may be noise.
#pragma once

#include "analyzer/compare/judge.h"
#include "analyzer/compare/kernel_pairs.h"

namespace gprof::analyzer::compare {

// The time of some launches in each run, in nanoseconds.
struct TimeSums {
  double before = 0;
  double after = 0;
  double noise = 0;
  double launches = 0;

  void add(const TimeSums& other);
};

// Adds the kernel's part to `all_kernels`, unless the user accepts its time.
Change compare_time(const KernelPair& kernel, Judge& judge, TimeSums& all_kernels);

}  // namespace gprof::analyzer::compare
