// Hardware counters of one context, through CUPTI's range profiler.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/cuda/metric_group.h"

namespace gprof::cuda {

// Starting the first time takes up to 600 ms, so keep one for as long as there is work to measure.
// The GPU must be idle for each step. Throws Error.
class CounterSession {
 public:
  // A GPU has room for one, in all contexts and processes.
  CounterSession(CUcontext context, MetricGroup group);
  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;
  ~CounterSession();

  // The next launch call then blocks until its kernel ends. For a group of several passes CUPTI
  // runs the kernel several times.
  void start();
  void stop();
  [[nodiscard]] std::size_t passes() const { return group_.passes(); }

  // Throws unless exactly one kernel ran between start and stop, with at least so many warps.
  MetricValues read(std::uint64_t warps);

 private:
  MetricGroup group_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<std::uint8_t> image_;
};

}  // namespace gprof::cuda
