#include "collector/launcher/sampler/gpu_monitor.h"

#include <pthread.h>

#include <map>
#include <optional>

#include "collector/inject/own_thread.h"
#include "collector/launcher/sampler/burst_sources.h"
#include "collector/launcher/sampler/nvml_process.h"

namespace gprof::launcher {
namespace {

// The driver updates the energy and the clocks no more often.
constexpr std::chrono::milliseconds kReadingPeriod(100);
constexpr std::chrono::milliseconds kPeriodWhileAProcessWaits(5);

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

void feed_bursts(BurstSources& sources, const std::map<std::string, Feeds>& by_gpu) {
  std::vector<std::string> wanted;
  wanted.reserve(by_gpu.size());
  for (const auto& [uuid, sharers] : by_gpu) wanted.push_back(uuid);
  const std::map<std::string, BurstSources::Bursts> taken = sources.take(wanted);
  for (const auto& [uuid, sharers] : by_gpu) {
    GpuFeed& feed = *sharers.front();
    const std::lock_guard lock(feed.mutex);
    feed.live_problem = taken.at(uuid).problem;
    for (const format::LiveSampleRecord& sample : taken.at(uuid).samples)
      feed.samples.emplace_back(sample).device = feed.device;
  }
}

}  // namespace

GpuMonitor::GpuMonitor(const inject::Settings& settings) : settings_(settings) {
  if (settings.reads_live_counters) thread_ = inject::start_own_thread([this] { run(); });
}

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
    feed->nvml_problem = error.what();
  }
  return feed;
}

bool GpuMonitor::sleep_for(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  return !stopping_.wait_until(lock, std::chrono::system_clock::now() + time,
                               [this] { return is_to_stop_.load(); });
}

Feeds GpuMonitor::wanted_feeds() {
  const std::lock_guard lock(mutex_);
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
  std::optional<BurstSources> bursts;
  if (settings_.reads_live_counters) bursts.emplace(settings_);
  while (sleep_for(kReadingPeriod)) {
    while (bursts && bursts->serve_waiting_processes()) {
      if (!sleep_for(kPeriodWhileAProcessWaits)) return;
    }
    std::map<std::string, Feeds> by_gpu;  // processes may share one
    for (const std::shared_ptr<GpuFeed>& feed : wanted_feeds()) by_gpu[feed->uuid].push_back(feed);
    if (bursts) feed_bursts(*bursts, by_gpu);
    for (const auto& [uuid, sharers] : by_gpu) nvml.feed(uuid, sharers);
  }
}

}  // namespace gprof::launcher
