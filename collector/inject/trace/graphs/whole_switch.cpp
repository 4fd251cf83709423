#include "collector/inject/trace/graphs/whole_switch.h"

#include <chrono>

#include "collector/cuda/api.h"

namespace gprof::inject {

// A call that needs the other setting may be one that waits for this one, so the wait has an end.
bool WholeSwitch::call_begins(Need need) {
  std::unique_lock lock(mutex_);
  have_overlapped_ = have_overlapped_ || calls_under_way_ > 0;
  const bool on = need == Need::kOn || (need == Need::kWishesOn && !have_overlapped_);
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  call_ended_.wait_until(lock, std::chrono::system_clock::now() + std::chrono::seconds(1),
                         [&] { return is_on_ == on || calls_under_way_ == 0; });
  ++calls_under_way_;
  if (is_on_ == on) return on;
  const auto& turn = on ? cuda::api().cuptiActivityEnable : cuda::api().cuptiActivityDisable;
  turn.checked(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  is_on_ = on;
  return on;
}

void WholeSwitch::call_ended() {
  const std::lock_guard lock(mutex_);
  if (--calls_under_way_ == 0) call_ended_.notify_all();
}

}  // namespace gprof::inject
