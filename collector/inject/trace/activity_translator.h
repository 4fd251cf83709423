// Turns CUPTI's records into the trace's own.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collector/cuda/api.h"
#include "collector/inject/recorder.h"
#include "collector/inject/trace/cache_requests.h"
#include "collector/inject/trace/launch_times.h"

namespace gprof::inject {

class ActivityTranslator {
 public:
  ActivityTranslator(Recorder& recorder, LaunchTimes& times)
      : recorder_(recorder), times_(times), cache_requests_(recorder) {}

  // One thread at a time. `commit` hands what was translated to the recorder.
  void translate(const CUpti_Activity& activity);
  void commit();

  // From any thread. These are the collector's own, and their records are left out.
  void hide_stream(std::uint32_t stream);
  void hide_allocation(std::uint64_t address);

  void module_loaded(std::string_view cubin);

  CacheRequests& cache_requests() { return cache_requests_; }

  // Outside graphs.
  [[nodiscard]] std::uint64_t kernels_seen() const { return kernels_seen_; }

 private:
  void translate_kernel(const CUpti_Activity& activity);
  void translate_overhead(const CUpti_Activity& activity);
  std::uint32_t intern_shape(format::LaunchShape shape, std::string_view name);
  std::uint32_t local_bytes_of(std::string_view kernel);
  bool is_hidden(const std::set<std::uint64_t>& hidden, std::uint64_t id);

  Recorder& recorder_;
  LaunchTimes& times_;
  CacheRequests cache_requests_;
  std::unordered_map<std::string, std::uint32_t> shapes_;  // ids, by the shape's bytes
  std::string shape_bytes_;
  std::atomic<std::uint64_t> kernels_seen_ = 0;

  std::mutex hidden_mutex_;
  std::set<std::uint64_t> hidden_streams_;
  std::set<std::uint64_t> hidden_allocations_;

  std::mutex local_bytes_mutex_;
  std::map<std::string, std::uint32_t, std::less<>> local_bytes_;  // of the kernels that have any

  std::vector<format::LaunchShape> new_shapes_;
  std::vector<format::KernelRecord> kernels_;
};

}  // namespace gprof::inject
