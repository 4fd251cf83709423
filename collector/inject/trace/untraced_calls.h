// Lets one call on a graph run with no tracing. That is a setting of the process, so other threads'
// calls that give the GPU work wait meanwhile: their work would have no records either.
#pragma once

#include "collector/inject/trace/activity_kinds.h"
#include "collector/inject/trace/held_work.h"

namespace gprof::inject {

// Any thread may call, for the call that it is in. These throw cuda::Error.
class UntracedCalls {
 public:
  UntracedCalls(ActivityKinds& kinds, HeldWork& held_work) : kinds_(kinds), held_work_(held_work) {}

  void begin();
  // Only if that stream is idle, and no other thread is giving the GPU work.
  bool try_to_begin(CUstream stream);
  // Does nothing for a call that is traced.
  void end();

 private:
  ActivityKinds& kinds_;
  HeldWork& held_work_;
};

}  // namespace gprof::inject
