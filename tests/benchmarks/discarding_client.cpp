// The floor of tracing's cost: asks CUPTI for the records that gprof-collect keeps, and only counts
// the kernels among them.
#include <cupti.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "collector/inject/driver_calls.h"

namespace {

constexpr std::size_t kBufferBytes = 8 << 20;
std::atomic<long> kernels = 0;

void lend(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = kBufferBytes;
  *max_records = 0;
}

void discard(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
             std::size_t /*size*/, std::size_t valid_bytes) {
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++kernels;
  }
  std::free(buffer);
}

void report() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::fprintf(stderr, "kernels %ld\n", kernels.load());
}

}  // namespace

extern "C" int InitializeInjection() {
  using gprof::inject::CallKind;
  cuptiActivityRegisterCallbacks(lend, discard);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                          CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    cuptiActivityEnable(kind);
  }
  for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS) continue;
    const gprof::inject::DriverCall call = gprof::inject::classify_call(name);
    if (call.kind != CallKind::kIgnored && call.is_recorded()) cuptiActivityEnableDriverApi(id, 1);
  }
  std::atexit(report);
  return 1;
}
