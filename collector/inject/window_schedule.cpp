#include "collector/inject/window_schedule.h"

#include <sys/stat.h>

#include <algorithm>

#include "collector/format/trace_header.h"

namespace gprof::inject {
namespace {

// A young run has windows up to so many times as often, so that one of minutes has a history too.
constexpr std::uint64_t kMostWindowsInPeriod = 8;

}  // namespace

std::optional<std::uint64_t> time_of_request(const Settings& settings) {
  const std::filesystem::path request =
      format::parts_folder(settings.trace) / settings.window_request;
  struct stat asking {};
  struct stat asked {};
  if (::lstat(request.c_str(), &asking) != 0 || ::stat(settings.trace.c_str(), &asked) != 0 ||
      asking.st_uid != asked.st_uid) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(asking.st_mtim.tv_sec) * 1'000'000'000 + asking.st_mtim.tv_nsec;
}

// Each spacing divides the next, so ranks that started a little apart still share their windows.
WindowSchedule::Window WindowSchedule::from(std::uint64_t time) const {
  const std::uint64_t length = settings_.window_ns;
  const std::uint64_t tick = settings_.window_period_ns / kMostWindowsInPeriod;
  std::uint64_t nth = (std::max(time - length, settings_.run_start) / tick) + 1;
  const auto is_due = [&] {
    const std::uint64_t age = nth * tick - settings_.run_start;
    std::uint64_t ticks = kMostWindowsInPeriod;
    while (ticks > 1 && ticks * tick > age && ticks / 2 * tick >= 2 * length) ticks /= 2;
    return nth % ticks == 0;
  };
  while (!is_due()) ++nth;
  const Window next{nth * tick, nth * tick + length};
  return asked_ && asked_->end > time && asked_->start <= std::max(next.start, time) ? *asked_
                                                                                     : next;
}

void WindowSchedule::look_for_request(std::uint64_t now) {
  const std::optional<std::uint64_t> stamp = time_of_request(settings_);
  if (!stamp || *stamp == request_stamp_) return;
  request_stamp_ = *stamp;
  // The clock of who asks may be another host's, and a network file system may show it late.
  const std::uint64_t start = std::clamp(*stamp, now, now + kRequestLeadNs);
  asked_ = {start, start + settings_.window_ns, /*asked=*/true};
}

}  // namespace gprof::inject
