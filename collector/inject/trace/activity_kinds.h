// Which kinds of record CUPTI makes. The setting is process-wide.
#pragma once

#include <mutex>
#include <set>

#include "collector/cuda/api.h"

namespace gprof::inject {

class ActivityKinds {
 public:
  // These throw cuda::Error if kernels can't be traced.
  void set_recording(bool recording);
  void add_unified_memory();
  // No GPU work is traced until each suspend() has had its resume(). False if CUPTI refuses.
  bool suspend();
  void resume();

  bool has_unified_memory();

 private:
  void apply();

  std::mutex mutex_;
  bool recording_ = false;
  int suspensions_ = 0;
  bool unified_memory_ = false;
  std::set<CUpti_ActivityKind> enabled_;
};

}  // namespace gprof::inject
