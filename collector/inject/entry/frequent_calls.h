// Stops listening to the calls that a loop makes, between the windows of --mode watch.
//
// CUPTI does not say whether a call that is under way still gets its exit callback once that is
// disabled. So new calls are ignored first, and the callbacks go only when none is under way.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::inject {

class FrequentCalls {
 public:
  // They are enabled.
  FrequentCalls(CUpti_SubscriberHandle subscriber, std::vector<CUpti_CallbackId> ids)
      : subscriber_(subscriber), ids_(std::move(ids)) {}

  // Whether this thread is to follow the call. After a true, it must call leave().
  bool enter();
  [[nodiscard]] static bool is_in_one() { return in_one; }
  void leave();

  // It throws cuda::Error. Falling asleep may take several calls.
  void set_awake(bool awake);

 private:
  static inline constinit thread_local bool in_one = false;

  CUpti_SubscriberHandle subscriber_;
  const std::vector<CUpti_CallbackId> ids_;
  std::atomic<bool> is_awake_ = true;
  std::atomic<int> under_way_ = 0;
  std::mutex mutex_;
  bool are_enabled_ = true;
};

}  // namespace gprof::inject
