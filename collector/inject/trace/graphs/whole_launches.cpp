#include "collector/inject/trace/graphs/whole_launches.h"

#include <algorithm>
#include <utility>

namespace gprof::inject {
namespace {

// Up to this long passes until an idle stream starts what it was given.
constexpr std::uint64_t kLongestLatencyNs = 20'000;

}  // namespace

void WholeLaunches::expect(std::uint32_t correlation, std::uint32_t graph, Timer timer,
                           Pattern pattern, std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  expected_[correlation] = {graph, timer, std::move(pattern), time};
  expects_any_ = true;
}

void WholeLaunches::call_ended(std::uint32_t correlation, bool has_succeeded, std::uint64_t time) {
  if (!expects_any_) return;
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find(correlation);
  if (found == expected_.end()) return;
  Expected& expected = found->second;
  expected.call_end = time;
  expected.has_failed = !has_succeeded;
  // A marker that is still to come must not pass for a memset of the program's.
  if (!has_succeeded && !expected.awaits_first_marker()) expected_.erase(found);
}

bool WholeLaunches::awaits_marker(std::uint32_t correlation) {
  if (!expects_any_) return false;
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find(correlation);
  return found != expected_.end() && found->second.timer != Timer::kRecord;
}

void WholeLaunches::marked(std::uint32_t correlation, std::uint64_t time) {
  if (!expects_any_) return;
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find(correlation);
  if (found != expected_.end() && found->second.timer != Timer::kRecord)
    found->second.marked = time;
}

bool WholeLaunches::add(const Sighting& seen, bool is_marker) {
  if (!expects_any_) return false;
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find(seen.correlation);
  if (found == expected_.end()) return false;
  Expected& expected = found->second;
  if (!is_marker && expected.has_markers_around()) {
    if (expected.timer == Timer::kRecordOrMarkers && seen.start != 0 && seen.end != 0)
      expected.record = seen;
    return true;
  }
  if (is_marker == (expected.timer == Timer::kRecord)) return false;
  if (expected.has_failed) {
    if (seen.start != 0) expected_.erase(found);
    return true;
  }
  if (expected.awaits_first_marker()) {
    expected.stream_free = seen.end;
    return true;
  }
  Launch& launch = ended_.emplace_back(
      Launch{expected.record.value_or(seen), expected.graph, expected.pattern.sample});
  if (is_marker && !expected.record) time_by_markers(expected, launch);
  if (launch.start == 0 || launch.end <= launch.start) launch.start = launch.end = 0;
  if (launch.sample) fit_to_sample(expected, launch);
  expected_.erase(found);
  expects_any_ = !expected_.empty();
  return true;
}

// With no marker before it, its stream was idle when its call began.
void WholeLaunches::time_by_markers(const Expected& expected, Launch& launch) {
  launch.end = launch.start;
  launch.may_be_briefer = expected.marked == 0 || launch.end < expected.marked + kLongestLatencyNs;
  if (!expected.stream_free) {
    launch.start = expected.call_start;
  } else {
    launch.start =
        *expected.stream_free == 0 ? 0 : std::max(*expected.stream_free, expected.call_end);
  }
}

void WholeLaunches::fit_to_sample(const Expected& expected, Launch& launch) {
  launch.fits_sample = true;
  if (launch.end == 0) return;
  // The GPU starts on the first nodes while the call hands it the rest. If the host is held up in
  // that, the GPU idles, so only the time after the call can show that nodes were slow.
  const std::uint64_t submitted = std::max(expected.call_end, expected.marked);
  const std::uint64_t after_call = launch.end - std::min(launch.end, submitted);
  const std::uint64_t duration =
      std::min(launch.end - launch.start, std::max(launch.sample->usual_ns(), after_call));
  launch.start = launch.end - duration;
  if (const std::uint64_t misfit = launch.sample->misfit_of(duration))
    launch.fits_sample = (*expected.pattern.misfits_ns += misfit) <= expected.pattern.allowance_ns;
}

std::vector<WholeLaunches::Launch> WholeLaunches::take_ended() {
  const std::lock_guard lock(mutex_);
  return std::exchange(ended_, {});
}

std::optional<WholeLaunches::Launch> WholeLaunches::without_times(const Sighting& held) {
  const std::lock_guard lock(mutex_);
  const auto found = expected_.find(held.correlation);
  if (found == expected_.end() || found->second.has_failed) return std::nullopt;
  return Launch{held, found->second.graph, found->second.pattern.sample};
}

}  // namespace gprof::inject
