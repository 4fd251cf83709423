#include "collector/replay/stopwatch.h"

#include <algorithm>
#include <array>

namespace gprof::replay {
namespace {

using cuda::api;

// The GPU must still be busy when the last event is queued, or the host's time would count.
constexpr unsigned kCyclesAhead = 200'000;
constexpr std::int64_t kEmptyKernelNs = 900;
constexpr std::uint64_t kLongerThanCachesMatter = 5'000'000;

template <class Measure>
std::int64_t median_of_five(const Measure& measure) {
  std::array<std::int64_t, 5> values{};
  std::ranges::generate(values, measure);
  std::ranges::sort(values);
  return values[2];
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<std::uint8_t*>(std::calloc(1, *size));
  *most_records = 0;
}

void discard_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t) {
  std::free(buffer);
}

}  // namespace

Stopwatch::Stopwatch(Stage& stage) : stage_(stage) {
  api().cuEventCreate.checked(&start_, 0);
  api().cuEventCreate.checked(&end_, 0);
}

Reply Stopwatch::time(const Request& request) {
  if (!own_time_) own_time_ = around_nothing(request) - kEmptyKernelNs;
  const auto timed = [&](bool cold) -> std::uint64_t {
    return std::max(time_once(request, cold) - *own_time_, kEmptyKernelNs);
  };
  Reply reply;
  if (stage_.launch_of(request).reads_clock) {
    stage_.prepare(request);
    reply.input = stage_.output_checksum(request);
  }
  reply.shortest_ns = reply.longest_ns = timed(false);
  reply.output = stage_.output_checksum(request);
  // The first launch also brought the code to the GPU, which can take many milliseconds.
  const bool is_far_longer =
      request.expected_ns != 0 && reply.shortest_ns > 2 * request.expected_ns;
  if (reply.shortest_ns > kLongerThanCachesMatter && !is_far_longer) return reply;
  const std::array times = {timed(false), timed(true)};
  reply.shortest_ns = std::min({times[0], times[1], reply.shortest_ns});
  reply.longest_ns = std::ranges::max(times);
  return reply;
}

// What tracing adds around any kernel is not in a kernel's record, and so is taken off.
Reply Stopwatch::tracing_cost(const Request& request) {
  const auto beyond_nothing = [&] {
    return median_of_five([&] { return time_once(request, false); }) - around_nothing(request);
  };
  const std::int64_t untraced = beyond_nothing();
  api().cuptiActivityRegisterCallbacks.checked(lend_buffer, discard_buffer);
  api().cuptiActivityEnable.checked(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  const std::int64_t traced = beyond_nothing();
  api().cuptiActivityDisable.checked(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return {.tracing_ns = static_cast<std::uint64_t>(std::max<std::int64_t>(0, traced - untraced))};
}

std::int64_t Stopwatch::between_events(const Request& request, bool cold,
                                       const std::function<void()>& work) {
  Stage::run(request, [&] {
    if (cold) stage_.own_kernels().clean_cache();
    stage_.own_kernels().idle(kCyclesAhead);
    api().cuEventRecord.checked(start_, nullptr);
    work();
    api().cuEventRecord.checked(end_, nullptr);
  });
  float milliseconds = 0;
  api().cuEventElapsedTime.checked(&milliseconds, start_, end_);
  return static_cast<std::int64_t>(milliseconds * 1e6);
}

std::int64_t Stopwatch::around_nothing(const Request& request) {
  return median_of_five(
      [&] { return between_events(request, false, [&] { stage_.own_kernels().idle(0); }); });
}

std::int64_t Stopwatch::time_once(const Request& request, bool cold) {
  CUfunction function = stage_.prepare(request);
  return between_events(request, cold, [&] { stage_.launch(request, function); });
}

}  // namespace gprof::replay
