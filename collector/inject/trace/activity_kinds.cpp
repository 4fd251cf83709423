#include "collector/inject/trace/activity_kinds.h"

#include <algorithm>
#include <array>

namespace gprof::inject {
namespace {

using cuda::api;

constexpr std::array kKindsOfWork = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                     CUPTI_ACTIVITY_KIND_MEMSET};

}  // namespace

void ActivityKinds::set_recording(bool recording) {
  const std::lock_guard lock(mutex_);
  recording_ = recording;
  apply();
}

void ActivityKinds::add_unified_memory() {
  const std::lock_guard lock(mutex_);
  unified_memory_ = true;
  apply();
}

bool ActivityKinds::suspend() {
  const std::lock_guard lock(mutex_);
  ++suspensions_;
  apply();
  return std::ranges::none_of(kKindsOfWork, [&](auto kind) { return enabled_.contains(kind); });
}

void ActivityKinds::resume() {
  const std::lock_guard lock(mutex_);
  --suspensions_;
  apply();
}

bool ActivityKinds::has_unified_memory() {
  const std::lock_guard lock(mutex_);
  return unified_memory_;
}

void ActivityKinds::apply() {
  std::set<CUpti_ActivityKind> wanted;
  if (recording_) wanted = {CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_OVERHEAD};
  if (recording_ && suspensions_ == 0) wanted.insert(kKindsOfWork.begin(), kKindsOfWork.end());
  // Once on, it stays on: disabling it takes 2 s.
  constexpr auto kUnifiedMemory = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  if ((recording_ && unified_memory_) || enabled_.contains(kUnifiedMemory))
    wanted.insert(kUnifiedMemory);

  std::erase_if(enabled_, [&](CUpti_ActivityKind kind) {
    return !wanted.contains(kind) && api().cuptiActivityDisable(kind) == CUPTI_SUCCESS;
  });
  for (const CUpti_ActivityKind kind : wanted) {
    if (enabled_.contains(kind)) continue;
    const CUptiResult result = api().cuptiActivityEnable(kind);
    if (result == CUPTI_SUCCESS) {
      enabled_.insert(kind);
    } else if (kind == kUnifiedMemory) {
      unified_memory_ = false;
    } else {
      cuda::throw_error("cuptiActivityEnable", result);
    }
  }
}

}  // namespace gprof::inject
