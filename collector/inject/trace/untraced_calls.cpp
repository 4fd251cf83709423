#include "collector/inject/trace/untraced_calls.h"

#include <optional>
#include <utility>

#include "collector/inject/session.h"

namespace gprof::inject {
namespace {

// A call that takes longer is waiting for the GPU, and has made its record.
constexpr Nanoseconds kPatienceWithCopies = std::chrono::milliseconds(2);
constexpr Nanoseconds kPatienceWithOtherCalls = std::chrono::milliseconds(200);

constinit thread_local std::optional<Submissions::Hold> hold;

}  // namespace

void UntracedCalls::begin() {
  hold = held_work_.hold_others(held_work_.is_in_blocking_copy() ? kPatienceWithCopies
                                                                 : kPatienceWithOtherCalls);
  kinds_.suspend();
}

bool UntracedCalls::try_to_begin(CUstream stream) {
  if (!held_work_.is_idle(stream)) return false;
  const Submissions::Hold own = held_work_.hold_others(Nanoseconds(0));
  if (!own.is_alone) {
    held_work_.release_others(own);
    return false;
  }
  hold = own;
  if (!kinds_.suspend()) end();
  return hold.has_value();
}

void UntracedCalls::end() {
  if (!hold) return;
  guarded([&] { kinds_.resume(); });
  held_work_.release_others(*std::exchange(hold, std::nullopt));
}

}  // namespace gprof::inject
