#include "collector/cuda/drain.h"

#include <thread>

namespace gprof::cuda {

bool Drain::wait(std::chrono::nanoseconds limit) {
  using namespace std::chrono_literals;
  if (event_ == nullptr) api().cuEventCreate.checked(&event_, CU_EVENT_DISABLE_TIMING);
  api().cuCtxRecordEvent.checked(context_, event_);

  const auto start = std::chrono::steady_clock::now();
  timed_out_ = false;
  while (!finished()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= limit) {
      timed_out_ = true;
      return false;
    }
    if (waited > 1ms) std::this_thread::sleep_for(100us);
  }
  return true;
}

bool Drain::stuck() {
  timed_out_ = timed_out_ && !finished();
  return timed_out_;
}

bool Drain::finished() const {
  const CUresult result = api().cuEventQuery(event_);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) throw_error("a kernel", result);
  return result == CUDA_SUCCESS;
}

}  // namespace gprof::cuda
