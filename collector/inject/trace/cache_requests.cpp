#include "collector/inject/trace/cache_requests.h"

#include "collector/cuda/cupti_faults.h"

namespace gprof::inject {
namespace {

using cuda::api;

// More than all buffers hold, so reached only when another user of CUPTI takes the records.
constexpr std::size_t kMaxAwaitingRecord = 1 << 21;

constexpr CUfunction_attribute kCarveout = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;

CUdevice current_device() {
  CUdevice device = 0;
  api().cuCtxGetDevice(&device);
  return device;
}

// Whether a handle that was launched before may now ask for something else, or be another kernel.
bool outdates_requests(CallKind kind, const void* parameters) {
  using enum CallKind;
  switch (kind) {
    case kSetFunctionAttribute:
      return static_cast<const cuFuncSetAttribute_params*>(parameters)->attrib == kCarveout;
    case kSetKernelAttribute:
      return static_cast<const cuKernelSetAttribute_params*>(parameters)->attrib == kCarveout;
    case kPreferCache:
    case kPreferCacheOnDevice:
    case kPreferCacheInContext:
    case kLoadModule:
    case kLoadLibrary:
    case kUnloadModule:
    case kCreateContext:
    case kEndContext:
      return true;
    default:
      return false;
  }
}

}  // namespace

void CacheRequests::note(const KernelLaunch& launch) {
  std::optional<Request> request = kernels_request(launch);
  if (!request) return;
  if (launch.carveout_percent) request->carveout_percent = *launch.carveout_percent;
  request->follows_graph = has_graphs_;
  const std::lock_guard lock(mutex_);
  if (awaiting_record_.size() == kMaxAwaitingRecord) awaiting_record_.clear();
  awaiting_record_[launch.correlation] = *request;
}

void CacheRequests::call_ended(const DriverCall& call, const CUpti_CallbackData& data,
                               CUresult result) {
  if (result != CUDA_SUCCESS) {
    if (call.launches_kernel()) take(data.correlationId);
    return;
  }
  if (call.kind == CallKind::kPreferCache) {
    const auto& set = *static_cast<const cuFuncSetCacheConfig_params*>(data.functionParams);
    preference_set(set.hfunc, current_device(), set.config);
  } else if (call.kind == CallKind::kPreferCacheOnDevice) {
    const auto& set = *static_cast<const cuKernelSetCacheConfig_params*>(data.functionParams);
    preference_set(reinterpret_cast<CUfunction>(set.kernel), set.dev, set.config);
  }
  if (outdates_requests(call.kind, data.functionParams)) forget_kernels();
}

void CacheRequests::correct(std::uint32_t correlation, format::LaunchShape& shape) {
  using format::LaunchShape;
  const std::optional<Request> request = are_needed() ? take(correlation) : std::nullopt;
  if (!request || (!request->follows_graph && shape.cache_requested == request->preference)) return;
  const bool has_carveout = request->carveout_percent >= 0;
  shape.flags &= ~LaunchShape::kCarveoutRequested;
  shape.flags |= LaunchShape::kSplitUnknown | (has_carveout ? LaunchShape::kCarveoutRequested : 0);
  shape.carveout_percent = has_carveout ? request->carveout_percent : 0;
  shape.cache_requested = request->preference;
  shape.cache_executed = 0;
  shape.shared_bytes_per_sm = 0;
}

std::optional<CacheRequests::Request> CacheRequests::kernels_request(const KernelLaunch& launch) {
  const std::pair key(launch.context, launch.handle);
  std::unique_lock lock(mutex_);
  if (const auto known = by_kernel_.find(key); known != by_kernel_.end()) return known->second;
  const std::uint64_t times_forgotten = times_forgotten_;
  lock.unlock();

  CUfunction function = load_function_on_record(launch.handle, recorder_);
  if (function == nullptr) return std::nullopt;
  Request request{.preference = preference_of(function)};
  api().cuFuncGetAttribute(&request.carveout_percent, kCarveout, function);

  lock.lock();
  if (times_forgotten == times_forgotten_) by_kernel_[key] = request;
  return request;
}

CUfunc_cache CacheRequests::preference_of(CUfunction function) {
  CUfunc_cache preference = CU_FUNC_CACHE_PREFER_NONE;
  if (const char* name = nullptr; api().cuFuncGetName(&name, function) == CUDA_SUCCESS) {
    const CUdevice device = current_device();
    const std::lock_guard lock(mutex_);
    const auto found = preferences_.find({device, name});
    if (found != preferences_.end()) preference = found->second;
  }
  if (preference == CU_FUNC_CACHE_PREFER_NONE) api().cuCtxGetCacheConfig(&preference);
  return preference;
}

// For a CUfunction or a CUkernel.
void CacheRequests::preference_set(CUfunction handle, CUdevice device, CUfunc_cache preference) {
  const char* name = nullptr;
  if (api().cuFuncGetName(&name, handle) != CUDA_SUCCESS &&
      api().cuKernelGetName(&name, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS) {
    return;
  }
  const std::lock_guard lock(mutex_);
  preferences_[{device, name}] = preference;
  if (cuda::cupti_misses_cache_preferences()) has_missed_preferences_ = true;
}

void CacheRequests::forget_kernels() {
  const std::lock_guard lock(mutex_);
  by_kernel_.clear();
  ++times_forgotten_;
}

std::optional<CacheRequests::Request> CacheRequests::take(std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  const auto node = awaiting_record_.extract(correlation);
  return node ? std::optional(node.mapped()) : std::nullopt;
}

}  // namespace gprof::inject
