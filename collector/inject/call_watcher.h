// Whoever measures launches, and so must hear of each call that a measurement may not overlap.
#pragma once

#include "collector/cuda/api.h"
#include "collector/inject/driver_calls.h"

namespace gprof::inject {

class CallWatcher {
 public:
  // The thread may be held here. `call_ended` must follow on that thread, with what this returned.
  [[nodiscard]] virtual bool call_begins(const DriverCall& call, const CUpti_CallbackData& data,
                                         bool runs_now) noexcept = 0;
  virtual void call_ended(bool measuring, bool call_succeeded) noexcept = 0;

 protected:
  ~CallWatcher() = default;
};

}  // namespace gprof::inject
