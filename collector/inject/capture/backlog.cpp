#include "collector/inject/capture/backlog.h"

namespace gprof::inject {
namespace {

std::uintptr_t identity_of(CUstream stream) {
  if (stream == CU_STREAM_PER_THREAD) return std::uintptr_t{thread_id()} << 2;
  return reinterpret_cast<std::uintptr_t>(stream != nullptr ? stream : CU_STREAM_LEGACY);
}

}  // namespace

void Backlog::launched(CUstream stream) {
  const std::uintptr_t before = stream_.load(std::memory_order_relaxed);
  const std::uintptr_t own = identity_of(stream);
  set_if_different(stream_, before == kNoStream || before == own ? own : kSeveralStreams);
}

bool Backlog::is_idle(std::uint32_t correlation, Nanoseconds patience) {
  // Cleared first, so that what other threads launch meanwhile is not forgotten.
  const std::uintptr_t stream = stream_.exchange(kNoStream);
  const bool had_waiting_work = has_waiting_work_.exchange(false);
  if (drain_.wait(had_waiting_work ? kMoment : std::max(kMoment, patience))) {
    program_.context_was_idle(context_, correlation);
    return true;
  }
  if (had_waiting_work) has_waiting_work_ = true;
  if (stream_.exchange(stream) != kNoStream) stream_ = kSeveralStreams;
  return false;
}

bool Backlog::come_to_rest(CUstream stream, std::uint32_t correlation, Nanoseconds patience,
                           bool disturb_others) {
  if (is_idle(correlation)) return true;
  const bool is_alone = stream_ == kNoStream || stream_ == identity_of(stream);
  if (has_waiting_work_ || !(is_alone || disturb_others)) return false;
  if (!drain_.wait(stream, patience)) {
    waiting_work_submitted();  // or long work: either way, to wait again would be in vain
    return false;
  }
  if (is_alone) program_.context_was_idle(context_, correlation);
  return true;
}

}  // namespace gprof::inject
