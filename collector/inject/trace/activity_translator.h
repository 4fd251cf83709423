// Turns CUPTI's records into the trace's own.
#pragma once

#include <map>
#include <mutex>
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

  // From any thread: the kernels of this call run under measurement, or did until now.
  // Given the call's `only_kernel`, any other is the profiler's own, and is left out.
  void begin_instrumented(std::uint32_t correlation, format::StringId only_kernel = 0);
  void end_instrumented(std::uint32_t correlation);

  void module_loaded(std::string_view cubin);

  CacheRequests& cache_requests() { return cache_requests_; }

  // Outside graphs.
  [[nodiscard]] std::uint64_t kernels_seen() const { return kernels_seen_; }

 private:
  struct KnownShape {
    std::uint32_t id = 0;
    Durations* durations = nullptr;
  };
  struct Window {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    format::StringId only_kernel = 0;
  };

  void translate_kernel(const CUpti_Activity& activity);
  void translate_overhead(const CUpti_Activity& activity);
  const KnownShape& intern_shape(format::LaunchShape shape, std::string_view name);
  std::uint32_t local_bytes_of(std::string_view kernel);
  std::optional<Window> find_instrumented(std::uint32_t correlation);

  Recorder& recorder_;
  LaunchTimes& times_;
  CacheRequests cache_requests_;
  std::unordered_map<std::string, KnownShape> shapes_;  // by the shape's bytes
  std::string shape_bytes_;
  std::atomic<std::uint64_t> kernels_seen_ = 0;

  std::mutex instrumented_mutex_;
  std::map<std::uint32_t, Window> instrumented_;

  std::mutex local_bytes_mutex_;
  std::map<std::string, std::uint32_t, std::less<>> local_bytes_;  // of the kernels that have any

  std::vector<format::LaunchShape> new_shapes_;
  std::vector<format::KernelRecord> kernels_;
};

}  // namespace gprof::inject
