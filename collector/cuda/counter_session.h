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
  // A GPU has room for one, in all contexts and processes. Starting and stopping take some 25 ms.
  // `shares_starts` pays that once for several kernels, which a group of one pass allows.
  CounterSession(CUcontext context, MetricGroup group, bool shares_starts = false);
  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;
  ~CounterSession();

  // Between these two, up to `most_kernels` are counted. For a group of several passes CUPTI runs
  // each several times.
  void start();
  void stop();
  [[nodiscard]] std::size_t passes() const { return group_.passes(); }
  [[nodiscard]] std::size_t most_kernels() const { return most_kernels_; }

  // The values of the `nth` kernel. Throws unless exactly so many `kernels` ran, and this one had
  // at least so many warps.
  MetricValues read(std::uint64_t warps, std::size_t nth = 0, std::size_t kernels = 1);

 private:
  MetricGroup group_;
  std::size_t most_kernels_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<std::uint8_t> image_;
};

}  // namespace gprof::cuda
