#include "collector/cuda/drain.h"

#include <thread>

namespace gprof::cuda {

bool wait_for_event(CUevent event, std::chrono::nanoseconds limit) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (CUresult result; (result = api().cuEventQuery(event)) != CUDA_SUCCESS;) {
    if (result != CUDA_ERROR_NOT_READY) throw_error("a kernel", result);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= limit) return false;
    std::this_thread::sleep_for(waited > 1ms ? 100us : 0us);
  }
  return true;
}

bool Drain::wait(std::chrono::nanoseconds limit) {
  api().cuCtxRecordEvent.checked(context_, event());
  return wait_for_event(event_, limit);
}

bool Drain::wait(CUstream stream, std::chrono::nanoseconds limit) {
  api().cuEventRecord.checked(event(), stream);
  return wait_for_event(event_, limit);
}

CUevent Drain::event() {
  if (event_ == nullptr) api().cuEventCreate.checked(&event_, CU_EVENT_DISABLE_TIMING);
  return event_;
}

}  // namespace gprof::cuda
