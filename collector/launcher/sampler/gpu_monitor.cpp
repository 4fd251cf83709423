#include "collector/launcher/sampler/gpu_monitor.h"

#include <pthread.h>

#include <condition_variable>
#include <map>
#include <optional>

#include "collector/inject/host.h"
#include "collector/inject/own_thread.h"
#include "collector/launcher/sampler/nvml.h"

namespace gprof::launcher {
namespace {

// The driver updates the energy and the clocks no more often.
constexpr std::chrono::milliseconds kReadingPeriod(100);
constexpr std::chrono::seconds kTimeToLeaveNvml(2);

class GpuReader {
 public:
  void serve(const std::vector<std::shared_ptr<GpuFeed>>& feeds) {
    std::map<std::string, format::GpuStateRecord> states;  // processes may share a GPU
    for (const std::shared_ptr<GpuFeed>& feed : feeds) {
      try {
        if (!states.contains(feed->uuid)) states.emplace(feed->uuid, read(feed->uuid));
        const std::lock_guard lock(feed->mutex);
        feed->readings.emplace_back(states.at(feed->uuid)).device = feed->device;
      } catch (const std::runtime_error& error) {
        const std::lock_guard lock(feed->mutex);
        feed->problem = error.what();
      }
    }
  }

 private:
  format::GpuStateRecord read(const std::string& uuid) {
    if (!nvml_) nvml_.emplace();
    if (!gpus_.contains(uuid)) gpus_.emplace(uuid, nvml_->find(uuid));
    const std::uint64_t time = inject::now();
    format::GpuStateRecord state = nvml_->read(gpus_.at(uuid));
    state.time = time;
    return state;
  }

  std::optional<Nvml> nvml_;
  std::map<std::string, Nvml::Gpu> gpus_;
};

}  // namespace

struct GpuMonitor::Shared {
  // By the system's clock, since GCC 12's TSan does not see a wait by the steady one.
  template <class Duration>
  bool wait(std::unique_lock<std::mutex>& lock, Duration limit, const bool& condition) {
    return changed.wait_until(lock, std::chrono::system_clock::now() + limit,
                              [&] { return condition; });
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::weak_ptr<GpuFeed>> feeds;
  bool is_to_stop = false;
  bool has_stopped = false;
};

GpuMonitor::GpuMonitor() : shared_(std::make_shared<Shared>()) {}

GpuMonitor::~GpuMonitor() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(shared_->mutex);
  shared_->is_to_stop = true;
  shared_->changed.notify_all();
  const bool has_stopped = shared_->wait(lock, kTimeToLeaveNvml, shared_->has_stopped);
  lock.unlock();
  has_stopped ? thread_.join() : thread_.detach();
}

std::shared_ptr<GpuFeed> GpuMonitor::follow(const std::string& uuid, std::uint32_t device) {
  auto feed = std::make_shared<GpuFeed>();
  feed->uuid = uuid;
  feed->device = static_cast<std::uint16_t>(device);
  try {
    if (!thread_.joinable()) thread_ = inject::start_own_thread([own = shared_] { run(*own); });
    const std::lock_guard lock(shared_->mutex);
    shared_->feeds.push_back(feed);
  } catch (const std::system_error& error) {
    feed->problem = error.what();
  }
  return feed;
}

void GpuMonitor::run(Shared& shared) {
  ::pthread_setname_np(::pthread_self(), "gprof-monitor");
  std::optional<GpuReader> reader(std::in_place);
  std::unique_lock lock(shared.mutex);
  while (!shared.wait(lock, kReadingPeriod, shared.is_to_stop)) {
    std::vector<std::shared_ptr<GpuFeed>> wanted;
    std::erase_if(shared.feeds, [&](const std::weak_ptr<GpuFeed>& known) {
      const std::shared_ptr<GpuFeed> feed = known.lock();
      if (!feed) return true;
      const std::lock_guard own(feed->mutex);
      if (feed->is_wanted && feed->problem.empty()) wanted.push_back(feed);
      return !feed->problem.empty();
    });
    lock.unlock();
    reader->serve(wanted);
    lock.lock();
  }
  lock.unlock();
  reader.reset();
  lock.lock();
  shared.has_stopped = true;
  shared.changed.notify_all();
}

}  // namespace gprof::launcher
