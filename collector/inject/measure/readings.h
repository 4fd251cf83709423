// The two kinds of reading, each switched on around a launch, whoever makes that launch.
#pragma once

#include "collector/inject/measure/measurement.h"

namespace gprof::inject {

// Which launch was read, and how.
struct ReadLaunch {
  CUcontext context;
  std::uint32_t correlation;
  const char* method;
};

// The constructor throws cuda::Error. The launch call blocks until the kernel has ended.
class CounterReading {
 public:
  CounterReading(Tools tools, ShapeEntry& shape, ReadLaunch launch, const cuda::MetricGroup& group);

  // Exactly one of these must follow.
  [[nodiscard]] std::optional<Reason> take();
  void discard();

 private:
  Tools tools_;
  ShapeEntry& shape_;
  ReadLaunch launch_;
  cuda::CounterSession& session_;
};

// The constructor throws cuda::Error. Concurrent kernel tracing must be off.
class SourceReading {
 public:
  struct Counts {
    std::vector<cuda::FunctionCounts> functions;
    std::optional<Reason> failure;
  };

  SourceReading(Tools tools, CUcontext context, std::uint32_t device);

  // Exactly one of these must follow. They wait up to `limit` for the GPU.
  Counts stop(Nanoseconds limit);
  [[nodiscard]] std::optional<Reason> take(ShapeEntry& shape, ReadLaunch launch, Nanoseconds limit);

 private:
  Tools tools_;
  CUcontext context_;
  cuda::SourceSession& session_;
};

// For a kernel that is known to end by itself.
Nanoseconds generous_limit(const Budget& budget);

}  // namespace gprof::inject
