// Hardware counters of one context, through CUPTI's range profiler.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/cuda/metric_group.h"

namespace gprof::cuda {

// Starting the first time takes some 200 ms, so keep one for as long as there is work to measure.
// The GPU must be idle for each step. Throws Error.
class CounterSession {
 public:
  // CUPTI lays its data out once, for `metrics`; any other would read as no value. A GPU has room
  // for one session, in all contexts and processes.
  CounterSession(CUcontext context, std::vector<std::string> metrics);
  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;
  ~CounterSession();

  [[nodiscard]] CUcontext context() const { return context_; }

  // The next launch call then blocks until its kernel ends. For a group of several passes CUPTI
  // runs the kernel several times. Never start around a graph launch: it would not run.
  void start(const MetricGroup& group);
  void stop();

  // Throws unless exactly one kernel ran between start and stop.
  MetricValues read(const MetricGroup& group);

 private:
  CUcontext context_;
  std::vector<std::string> metrics_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<std::uint8_t> image_;
};

}  // namespace gprof::cuda
