#include "analyzer/metrics/older_cupti.h"

#include <fmt/format.h>

#include <algorithm>

namespace gprof::analyzer {
namespace {

// CUPTI counted its versions from 1 until CUDA 13.
constexpr std::uint32_t kCuptiOfCuda13 = 130000;
constexpr std::uint32_t kDriverOfCuda13 = 13000;

bool has_older_cupti(const Gpu& gpu) {
  return gpu.info.cupti_version != 0 && gpu.info.cupti_version < kCuptiOfCuda13 &&
         gpu.info.driver_version >= kDriverOfCuda13;
}

bool got_no_counters(const Trace& trace, const std::vector<NotMeasured>& missing) {
  return trace.counter_samples.empty() &&
         std::ranges::any_of(missing, [](const NotMeasured& entry) {
           return entry.what == format::kWhatCounters &&
                  entry.reason.starts_with("the counters saw no kernel");
         });
}

bool got_no_stalls(const Trace& trace, const std::vector<NotMeasured>& missing) {
  return std::ranges::all_of(trace.stall_samples,
                             [](const StallSample& sample) { return sample.stalls.empty(); }) &&
         std::ranges::count(missing, "no-samples", &NotMeasured::code) > 0;
}

}  // namespace

std::optional<format::Notice> blame_older_cupti(const Trace& trace,
                                                const std::vector<NotMeasured>& missing) {
  const auto gpu = std::ranges::find_if(trace.gpus, has_older_cupti);
  if (gpu == trace.gpus.end()) return std::nullopt;
  const bool counters = got_no_counters(trace, missing);
  if (!counters && !got_no_stalls(trace, missing)) return std::nullopt;
  return format::Notice{
      "older-cupti",
      fmt::format("This run got no {0}, probably because its CUPTI, from CUDA 12, is too old for "
                  "the driver of CUDA {1}. Use the CUPTI of CUDA {1}: give it with --cupti or, "
                  "where a Python package brings its own, install the build for CUDA {1}.",
                  counters ? "hardware counters" : "stall samples",
                  gpu->info.driver_version / 1000)};
}

}  // namespace gprof::analyzer
