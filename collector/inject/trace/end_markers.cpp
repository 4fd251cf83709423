#include "collector/inject/trace/end_markers.h"

#include <atomic>
#include <new>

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
  Words* words = result == CUDA_SUCCESS ? words_in(data.context) : nullptr;
  set(words != nullptr ? &words->ended : nullptr, call, data);
}

void EndMarkers::mark_start(const DriverCall& call, const CUpti_CallbackData& data) {
  Words* words = words_in(data.context);
  set(words != nullptr ? &words->started : nullptr, call, data);
}

// With no word, or if the memset fails, the marker counts as one that got no times.
void EndMarkers::set(std::uint32_t* word, const DriverCall& call, const CUpti_CallbackData& data) {
  CUstream stream = call.launches_kernel() ? KernelLaunch(call, data).config.hStream
                                           : stream_of_graph_launch(call, data);
  const std::uint32_t value = data.correlationId ^ ActivityTranslator::kMarkerMask;
  if (word == nullptr || api().cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(word), value, 1,
                                                stream) != CUDA_SUCCESS) {
    translator_.launched_work().ended(data.correlationId, 0);
    translator_.whole_launches().add_marker({data.correlationId});
  }
  translator_.whole_launches().marked(data.correlationId, now());
}

MarkedCalls EndMarkers::latest() {
  const std::lock_guard lock(mutex_);
  MarkedCalls calls;
  for (const auto& [context, words] : words_) {
    if (words == nullptr) continue;
    calls.started.insert(std::atomic_ref(words->started) ^ ActivityTranslator::kMarkerMask);
    calls.ended.insert(std::atomic_ref(words->ended) ^ ActivityTranslator::kMarkerMask);
  }
  return calls;
}

void EndMarkers::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  words_.erase(context);
}

// Null if there are none to be had.
EndMarkers::Words* EndMarkers::words_in(CUcontext context) {
  const std::lock_guard lock(mutex_);
  Words*& words = words_[context];
  // Otherwise allocating would break a capture that another stream is making.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  if (words == nullptr && api().cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS) {
    if (void* memory = nullptr; api().cuMemHostAlloc(&memory, sizeof(Words), 0) == CUDA_SUCCESS) {
      words = new (memory) Words;
      translator_.hide_allocation(reinterpret_cast<std::uint64_t>(memory));
    }
    api().cuThreadExchangeStreamCaptureMode(&mode);
  }
  return words;
}

}  // namespace gprof::inject
