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
  // Several kernels can share that, but not with CUPTI 12. Room for each costs time to set up.
  CounterSession(CUcontext context, MetricGroup group, std::size_t most_kernels = 1);
  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;
  ~CounterSession();

  // Between these two, up to `most_kernels` are counted. The caller runs the same kernels in each
  // of `turns()`. With only one turn for a group of several passes, CUPTI runs each several times.
  void start();
  void stop();
  [[nodiscard]] std::size_t turns() const { return most_kernels_ > 1 ? passes() : 1; }
  [[nodiscard]] std::size_t passes() const { return group_.passes(); }
  [[nodiscard]] std::size_t metrics() const { return group_.names().size(); }
  [[nodiscard]] std::size_t most_kernels() const { return most_kernels_; }

  // The values of the `nth` kernel. Throws unless exactly so many `kernels` ran, and this one had
  // at least so many warps.
  MetricValues read(std::uint64_t warps, std::size_t nth = 0, std::size_t kernels = 1);

 private:
  void configure();

  MetricGroup group_;
  std::size_t most_kernels_;
  std::size_t turn_ = 0;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<std::uint8_t> image_;
};

}  // namespace gprof::cuda
