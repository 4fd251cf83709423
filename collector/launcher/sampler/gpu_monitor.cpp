#include "collector/launcher/sampler/gpu_monitor.h"

#include <pthread.h>

#include <map>
#include <optional>

#include "collector/inject/own_thread.h"
#include "collector/launcher/sampler/nvml_process.h"

namespace gprof::launcher {
namespace {

// The driver updates the energy and the clocks no more often.
constexpr std::chrono::milliseconds kReadingPeriod(100);

}  // namespace

GpuMonitor::~GpuMonitor() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  is_to_stop_ = true;
  lock.unlock();
  stopping_.notify_all();
  thread_.join();
}

std::shared_ptr<GpuFeed> GpuMonitor::follow(const std::string& uuid, std::uint32_t device) {
  auto feed = std::make_shared<GpuFeed>();
  feed->uuid = uuid;
  feed->device = static_cast<std::uint16_t>(device);
  try {
    if (!thread_.joinable()) thread_ = inject::start_own_thread([this] { run(); });
    const std::lock_guard lock(mutex_);
    feeds_.push_back(feed);
  } catch (const std::system_error& error) {
    feed->problem = error.what();
  }
  return feed;
}

std::optional<std::vector<std::shared_ptr<GpuFeed>>> GpuMonitor::next_to_read() {
  std::unique_lock lock(mutex_);
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  if (stopping_.wait_until(lock, std::chrono::system_clock::now() + kReadingPeriod,
                           [this] { return is_to_stop_.load(); })) {
    return std::nullopt;
  }
  std::vector<std::shared_ptr<GpuFeed>> wanted;
  std::erase_if(feeds_, [&](const std::weak_ptr<GpuFeed>& known) {
    const std::shared_ptr<GpuFeed> feed = known.lock();
    if (!feed) return true;
    const std::lock_guard own(feed->mutex);
    if (feed->is_wanted && feed->problem.empty()) wanted.push_back(feed);
    return !feed->problem.empty();
  });
  return wanted;
}

void GpuMonitor::run() {
  ::pthread_setname_np(::pthread_self(), "gprof-monitor");
  std::optional<NvmlProcess> nvml;
  while (const auto feeds = next_to_read()) {
    std::map<std::string, format::GpuStateRecord> states;  // processes may share a GPU
    for (const std::shared_ptr<GpuFeed>& feed : *feeds) {
      try {
        if (!nvml) nvml.emplace();
        if (!states.contains(feed->uuid))
          states.emplace(feed->uuid, nvml->read(feed->uuid, is_to_stop_));
        const std::lock_guard lock(feed->mutex);
        feed->readings.emplace_back(states.at(feed->uuid)).device = feed->device;
      } catch (const std::runtime_error& error) {
        const std::lock_guard lock(feed->mutex);
        feed->problem = error.what();
      }
    }
  }
}

}  // namespace gprof::launcher
