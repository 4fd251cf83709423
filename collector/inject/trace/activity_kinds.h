// Which kinds of record CUPTI makes. The setting is process-wide.
#pragma once

#include <mutex>
#include <set>

#include "collector/cuda/api.h"

namespace gprof::inject {

class ActivityKinds {
 public:
  enum class Mode {
    kNormal,
    kSerialKernels,  // the only kernel tracing beside which SASS metrics count
    // For GPU work of our own. If set when a launch call begins, even briefly, that launch
    // gets no record.
    kSuspended,
  };

  // These throw cuda::Error if kernels can't be traced.
  void set_recording(bool recording);
  void set_mode(Mode mode);
  void add_unified_memory();

  bool has_unified_memory();

 private:
  void apply();

  std::mutex mutex_;
  bool recording_ = false;
  bool unified_memory_ = false;
  Mode mode_ = Mode::kNormal;
  std::set<CUpti_ActivityKind> enabled_;
};

}  // namespace gprof::inject
