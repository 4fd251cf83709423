#include "collector/inject/trace/end_markers.h"

#include <atomic>

namespace gprof::inject {

using cuda::api;

bool EndMarkers::awaits(const DriverCall& call, const CUpti_CallbackData& data) {
  CodeFacts& facts = translator_.code_facts();
  if (call.launches_kernel()) {
    if (!facts.any_launches_work() || data.symbolName == nullptr ||
        !facts.launches_work(data.symbolName)) {
      return false;
    }
  } else if (call.kind != CallKind::kGraphLaunch) {
    return false;
  } else if (!facts.any_launches_work()) {
    return translator_.whole_launches().awaits_marker(data.correlationId);
  }
  translator_.launched_work().await(data.correlationId);
  return true;
}

void EndMarkers::mark(const DriverCall& call, const CUpti_CallbackData& data, CUresult result) {
  CUstream stream = call.launches_kernel()
                        ? KernelLaunch(call, data).config.hStream
                        : explicit_stream(call, parameters_of<cuGraphLaunch_params>(data).hStream);
  const CUdeviceptr word = result == CUDA_SUCCESS ? word_in(data.context) : 0;
  const std::uint32_t value = data.correlationId ^ ActivityTranslator::kMarkerMask;
  if (word == 0 || api().cuMemsetD32Async(word, value, 1, stream) != CUDA_SUCCESS) {
    translator_.launched_work().ended(data.correlationId, 0);
    translator_.whole_launches().add_marker({data.correlationId});
  }
  translator_.whole_launches().marked(data.correlationId, now());
}

std::set<std::uint32_t> EndMarkers::latest_ended() {
  const std::lock_guard lock(mutex_);
  std::set<std::uint32_t> calls;
  for (const auto& [context, word] : words_) {
    if (word == nullptr) continue;
    calls.insert(std::atomic_ref(*static_cast<std::uint32_t*>(word)) ^
                 ActivityTranslator::kMarkerMask);
  }
  return calls;
}

void EndMarkers::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  words_.erase(context);
}

// 0 if there is none to be had.
CUdeviceptr EndMarkers::word_in(CUcontext context) {
  const std::lock_guard lock(mutex_);
  void*& word = words_[context];
  // Otherwise allocating would break a capture that another stream is making.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (word == nullptr && api().cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS) {
    if (api().cuMemHostAlloc(&word, sizeof(std::uint32_t), 0) == CUDA_SUCCESS) {
      *static_cast<std::uint32_t*>(word) = ActivityTranslator::kMarkerMask;  // of no call
      translator_.hide_allocation(reinterpret_cast<std::uint64_t>(word));
    }
    api().cuThreadExchangeStreamCaptureMode(&mode);
  }
  return reinterpret_cast<CUdeviceptr>(word);
}

}  // namespace gprof::inject
