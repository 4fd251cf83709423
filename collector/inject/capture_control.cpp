#include "collector/inject/capture_control.h"

namespace gprof::inject {

CaptureControl::CaptureControl(const Settings& settings, Recorder& recorder)
    : settings_(settings), recorder_(recorder) {
  const bool always = settings.not_before == 0 && settings.duration_ns == 0 &&
                      !settings.wait_for_profiler_start && settings.nvtx_capture.empty();
  if (settings.watches()) {
    windows_.emplace(settings, recorder);
    update();
  } else if (always) {
    epoch_ = 1;
  } else {
    recorder_.store(format::CaptureSwitch{now(), false});
    update();
  }
}

void CaptureControl::set_listener(std::function<void(bool)> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
  listener_(on());
}

void CaptureControl::check_clock() {
  const std::lock_guard lock(mutex_);
  update();
}

std::uint64_t CaptureControl::next_check() {
  const std::lock_guard lock(mutex_);
  return windows_ && !ended_ ? windows_->next_change(now()) : UINT64_MAX;
}

bool CaptureControl::window_is_overdue() {
  const std::lock_guard lock(mutex_);
  return windows_ && windows_->is_overdue(now());
}

void CaptureControl::all_is_collected() {
  const std::lock_guard lock(mutex_);
  if (windows_) windows_->finish_part(now());
}

void CaptureControl::profiler_started(bool started) {
  const std::lock_guard lock(mutex_);
  profiler_started_ = started;
  update();
}

void CaptureControl::capture_range_entered() {
  const std::lock_guard lock(mutex_);
  ++open_ranges_;
  update();
}

void CaptureControl::capture_range_left() {
  const std::lock_guard lock(mutex_);
  open_ranges_ = std::max(0, open_ranges_ - 1);
  update();
}

void CaptureControl::stop_for_good() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  update();
}

void CaptureControl::update() {
  const std::uint64_t time = now();
  const bool expired = settings_.duration_ns != 0 && first_start_ != 0 &&
                       time >= first_start_ + settings_.duration_ns;
  if (expired) ended_ = true;
  const bool wanted = !ended_ && time >= settings_.not_before &&
                      (profiler_started_ || !settings_.wait_for_profiler_start) &&
                      (open_ranges_ > 0 || settings_.nvtx_capture.empty()) &&
                      (!windows_ || windows_->is_open(time));
  if (wanted == on()) return;

  if (wanted && first_start_ == 0) first_start_ = time;
  if (wanted && listener_) listener_(true);
  ++epoch_;
  if (!wanted && listener_) listener_(false);
  recorder_.store(format::CaptureSwitch{time, wanted});
}

}  // namespace gprof::inject
