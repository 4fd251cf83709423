// How each single launch asked to split L1 and shared memory, which decides its occupancy.
//
// Once a thread has made a graph, CUPTI 13.0 gives all its single launches the values of the last
// one before that, and later releases can miss a kernel's cache preference. So from the first
// graph, or with those the first preference, we keep track ourselves.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "collector/inject/kernel_launch.h"
#include "collector/inject/recorder.h"

namespace gprof::inject {

// Any thread may call.
class CacheRequests {
 public:
  explicit CacheRequests(Recorder& recorder) : recorder_(recorder) {}

  void graph_is_being_made() { has_graphs_ = true; }
  [[nodiscard]] bool are_needed() const { return has_graphs_ || has_missed_preferences_; }

  // Before the launch, since its record may be read as soon as it is made.
  void note(const KernelLaunch& launch);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);

  // Changes only what `note` was given.
  void correct(std::uint32_t correlation, format::LaunchShape& shape);

 private:
  struct Request {
    int carveout_percent = CU_SHAREDMEM_CARVEOUT_DEFAULT;
    CUfunc_cache preference = CU_FUNC_CACHE_PREFER_NONE;
    bool follows_graph = false;
  };

  std::optional<Request> kernels_request(const KernelLaunch& launch);
  CUfunc_cache preference_of(CUfunction function);
  void preference_set(CUfunction handle, CUdevice device, CUfunc_cache preference);
  void forget_kernels();
  std::optional<Request> take(std::uint32_t correlation);

  Recorder& recorder_;
  std::atomic<bool> has_graphs_ = false;
  std::atomic<bool> has_missed_preferences_ = false;
  std::mutex mutex_;  // never held over a driver call
  // By name: the driver can't be asked, and one kernel has several handles.
  std::map<std::pair<CUdevice, std::string>, CUfunc_cache> preferences_;
  // Asking the driver at every launch would double the cost of tracing it.
  std::map<std::pair<CUcontext, CUfunction>, Request> by_kernel_;
  std::uint64_t times_forgotten_ = 0;
  std::unordered_map<std::uint32_t, Request> awaiting_record_;  // by correlation id
};

}  // namespace gprof::inject
