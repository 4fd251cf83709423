#include "collector/launcher/sampler/gpu_monitor.h"

#include <pthread.h>

#include <map>
#include <optional>

#include "collector/inject/own_thread.h"
#include "collector/launcher/sampler/live_process.h"
#include "collector/launcher/sampler/nvml_process.h"

namespace gprof::launcher {
namespace {

// The driver updates the energy and the clocks no more often.
constexpr std::chrono::milliseconds kReadingPeriod(100);

using Feeds = std::vector<std::shared_ptr<GpuFeed>>;

class NvmlSource {
 public:
  explicit NvmlSource(const std::atomic<bool>& is_to_stop) : is_to_stop_(is_to_stop) {}

  // After a problem, it reads that GPU no more.
  void feed(const std::string& uuid, const Feeds& feeds) {
    std::string& problem = problems_[uuid];
    NvmlReading reading;
    try {
      if (!process_) process_.emplace();
      if (problem.empty()) reading = process_->read(uuid, is_to_stop_);
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    for (const std::shared_ptr<GpuFeed>& feed : feeds) {
      const std::lock_guard lock(feed->mutex);
      feed->nvml_problem = problem;
      if (!problem.empty()) continue;
      reading.state.device = reading.use.device = feed->device;
      feed->readings.push_back(reading.state);
      if (reading.use.known != 0) feed->samples.push_back(reading.use);
    }
  }

 private:
  const std::atomic<bool>& is_to_stop_;
  std::optional<NvmlProcess> process_;
  std::map<std::string, std::string> problems_;  // by UUID
};

// One GPU's. After a problem, it gives no more.
class BurstSource {
 public:
  void feed(GpuFeed& feed) {
    if (has_ended_) return;
    std::vector<format::LiveSampleRecord> samples;
    std::string problem;
    try {
      if (!process_) process_.emplace(feed.uuid, feed.cupti);
      problem = process_->take(samples);
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    has_ended_ = !problem.empty();
    if (has_ended_) process_.reset();
    const std::lock_guard lock(feed.mutex);
    if (has_ended_) feed.live_problem = problem;
    for (const format::LiveSampleRecord& sample : samples)
      feed.samples.emplace_back(sample).device = feed.device;
  }

 private:
  std::optional<LiveProcess> process_;
  bool has_ended_ = false;
};

}  // namespace

GpuMonitor::~GpuMonitor() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  is_to_stop_ = true;
  lock.unlock();
  stopping_.notify_all();
  thread_.join();
}

std::shared_ptr<GpuFeed> GpuMonitor::follow(const std::string& uuid, std::uint32_t device,
                                            std::string cupti) {
  auto feed = std::make_shared<GpuFeed>();
  feed->uuid = uuid;
  feed->device = static_cast<std::uint16_t>(device);
  feed->cupti = std::move(cupti);
  try {
    if (!thread_.joinable()) thread_ = inject::start_own_thread([this] { run(); });
    const std::lock_guard lock(mutex_);
    feeds_.push_back(feed);
  } catch (const std::system_error& error) {
    feed->nvml_problem = error.what();
  }
  return feed;
}

std::optional<Feeds> GpuMonitor::next_to_read() {
  std::unique_lock lock(mutex_);
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  if (stopping_.wait_until(lock, std::chrono::system_clock::now() + kReadingPeriod,
                           [this] { return is_to_stop_.load(); })) {
    return std::nullopt;
  }
  Feeds wanted;
  std::erase_if(feeds_, [&](const std::weak_ptr<GpuFeed>& known) {
    const std::shared_ptr<GpuFeed> feed = known.lock();
    if (feed && feed->is_wanted) wanted.push_back(feed);
    return !feed;
  });
  return wanted;
}

void GpuMonitor::run() {
  ::pthread_setname_np(::pthread_self(), "gprof-monitor");
  NvmlSource nvml(is_to_stop_);
  std::map<std::string, BurstSource> bursts;
  while (const std::optional<Feeds> feeds = next_to_read()) {
    std::map<std::string, Feeds> by_gpu;  // processes may share one
    for (const std::shared_ptr<GpuFeed>& feed : *feeds) by_gpu[feed->uuid].push_back(feed);
    // Others can have the counters between windows.
    std::erase_if(bursts, [&](const auto& entry) { return !by_gpu.contains(entry.first); });
    for (const auto& [uuid, sharers] : by_gpu) {
      if (takes_bursts_) bursts[uuid].feed(*sharers.front());
      nvml.feed(uuid, sharers);
    }
  }
}

}  // namespace gprof::launcher
