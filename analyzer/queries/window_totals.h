// The GPU's time by kernel and by kind of copy, in the whole run or in a part of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/queries/navigation.h"

namespace gprof::analyzer {

// The old profiler's word for a kernel or a kind of copy.
struct Method {
  std::string name;  // safe text
  Index kernel = kNone;
  std::optional<Index> example;  // in Trace::ops, for a copy or a memset, if any is loaded
  std::uint64_t calls = 0;
  std::optional<Time> time;
  std::optional<double> share;  // of all methods' time
  OpKind kind = OpKind::kKernel;
  bool to_host = false;    // of a copy
  bool estimated = false;  // its time includes estimates
};

struct KernelTotal {
  Timing timing;
  std::optional<double> share;  // of all kernel time in the window
};

struct WindowTotals {
  std::vector<KernelTotal> kernels;  // one for each of Trace::kernels
  std::vector<Method> methods;       // those that ran, most time first

  // The kernel that took most time, if any ran.
  [[nodiscard]] std::optional<Index> top_kernel() const;
};

// Work that overlaps the window counts whole. With no window the kernels' figures are those of the
// analysis. O(work in the window).
WindowTotals window_totals(const Trace& trace, const Analysis& analysis, const LaunchIndex& index,
                           std::optional<Span> window);

// The methods of the whole job, whichever processes' events are loaded. They have no examples.
std::vector<Method> job_methods(const Trace& trace, const Analysis& analysis);

}  // namespace gprof::analyzer
