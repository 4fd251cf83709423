#include "collector/inject/entry/frequent_calls.h"

namespace gprof::inject {

bool FrequentCalls::enter() {
  if (!is_awake_.load(std::memory_order_relaxed)) return false;
  ++under_way_;
  if (!is_awake_) {
    --under_way_;
    return false;
  }
  in_one = true;
  return true;
}

void FrequentCalls::leave() {
  in_one = false;
  --under_way_;
}

void FrequentCalls::set_awake(bool awake) {
  const std::lock_guard lock(mutex_);
  if (!awake) is_awake_ = false;
  if (awake != are_enabled_ && (awake || under_way_ == 0)) {
    for (const CUpti_CallbackId id : ids_) {
      cuda::api().cuptiEnableCallback.checked(awake ? 1 : 0, subscriber_,
                                              CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    are_enabled_ = awake;
  }
  if (awake) is_awake_ = true;
}

}  // namespace gprof::inject
