#include "collector/launcher/sampler/sampler.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>

#include "collector/inject/host.h"
#include "collector/inject/own_thread.h"
#include "collector/launcher/sampler/fault_guard.h"
#include "collector/launcher/sampler/proc_file.h"
#include "collector/launcher/sampler/process_tree.h"

namespace gprof::launcher {
namespace {

constexpr std::uint64_t kSampleWritePeriod = 400 * kMillisecond;
constexpr std::uint64_t kAdaptPeriod = 100 * kMillisecond;
constexpr std::uint64_t kTimeToFinishSampling = 10'000 * kMillisecond;

std::uint64_t time_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1000 * kMillisecond + time.tv_nsec;
}

// False if the time ran out.
bool wait_for_post(sem_t& semaphore, std::uint64_t nanoseconds) {
  const std::uint64_t end = time_on(CLOCK_MONOTONIC) + nanoseconds;
  const timespec deadline{static_cast<time_t>(end / (1000 * kMillisecond)),
                          static_cast<long>(end % (1000 * kMillisecond))};
  while (::sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

// Soon while the program is young, and never so often that looking takes over 0.5% of a core.
std::uint64_t wait_between_looks(std::uint64_t age, std::uint64_t cost) {
  const std::uint64_t usual = std::clamp(age / 20, 5 * kMillisecond, 50 * kMillisecond);
  return std::max(usual, std::min({200 * cost, age / 4, 2000 * kMillisecond}));
}

void sample_until(sem_t& stop, ProcessTree& tree, pid_t program, Pace pace) {
  const std::uint64_t start = time_on(CLOCK_MONOTONIC);
  std::uint64_t next_look = start;
  std::uint64_t last_write = start;
  std::uint64_t last_adapted = start;
  std::uint64_t sampling_cpu = time_on(CLOCK_THREAD_CPUTIME_ID);
  unsigned seed = static_cast<unsigned>(start);
  std::uint64_t wait = 0;
  while (!wait_for_post(stop, wait)) {
    const std::uint64_t tick = time_on(CLOCK_MONOTONIC);
    if (tick >= next_look) {
      const std::uint64_t before = time_on(CLOCK_THREAD_CPUTIME_ID);
      tree.look_around(program, inject::now());
      const std::uint64_t cost = time_on(CLOCK_THREAD_CPUTIME_ID) - before;
      next_look = tick + wait_between_looks(tick - start, cost);
      sampling_cpu += cost;  // sampling less often would not save it
    }
    const std::uint64_t due = tree.visit(inject::now(), pace);
    if (tick - last_write >= kSampleWritePeriod) {
      tree.write(inject::now());
      last_write = tick;
    }
    if (tick - last_adapted >= kAdaptPeriod) {
      const std::uint64_t cpu = time_on(CLOCK_THREAD_CPUTIME_ID);
      Pace::Load load = tree.load();
      load.cpu_share = static_cast<double>(cpu - std::exchange(sampling_cpu, cpu)) /
                       static_cast<double>(tick - std::exchange(last_adapted, tick));
      pace.adapt(load);
    }
    // At random, so that it keeps step with no loop of the program's.
    const std::uint64_t jitter = pace.interval() * (::rand_r(&seed) % 1024) / 1024;
    const std::uint64_t until_due = due - std::min(due, inject::now());
    wait = std::max(std::min(until_due, next_look - tick), pace.interval() / 2) + jitter;
  }
}

}  // namespace

struct Sampler::Shared {
  inject::Settings settings;
  int sharers = 1;
  SampleFiles files;
  sem_t stop{};
  sem_t ended{};  // also by a crash
  std::atomic<bool> has_returned = false;
  std::string failure;
};

Sampler::Sampler(const inject::Settings& settings, int sharers)
    : shared_(std::make_shared<Shared>()) {
  shared_->settings = settings;
  shared_->sharers = std::max(sharers, 1);
  ::sem_init(&shared_->stop, 0, 0);
  ::sem_init(&shared_->ended, 0, 0);
}

void Sampler::start(pid_t program) {
  // As after unshare --pid without --mount-proc, where the program's id is another process's there.
  if (link_target("/proc/self") != std::to_string(::getpid())) {
    shared_->failure = "/proc is not that of this PID namespace";
    return;
  }
  try {
    thread_ = inject::start_own_thread([shared = shared_, program] { run(*shared, program); });
  } catch (const std::system_error& error) {
    shared_->failure = error.what();
  }
}

void Sampler::run(Shared& shared, pid_t program) {
  ::pthread_setname_np(::pthread_self(), "gprof-sampler");
  stop_alone_on_fault(shared.ended);
  try {
    ProcessTree tree(shared.settings, shared.files);
    sample_until(shared.stop, tree, program, Pace(usable_cores() / shared.sharers));
    tree.finish();
  } catch (const std::exception& error) {
    shared.failure = error.what();
  }
  shared.has_returned = true;
  ::sem_post(&shared.ended);
}

MountsOfProcesses Sampler::mounts() const {
  const auto lock = shared_->files.try_lock();
  return lock ? shared_->files.mounts : MountsOfProcesses();
}

Sampler::Result Sampler::stop() {
  Result result;
  std::string failure;
  if (thread_.joinable()) {
    ::sem_post(&shared_->stop);
    const bool answered = wait_for_post(shared_->ended, kTimeToFinishSampling);
    if (shared_->has_returned) {
      thread_.join();
    } else {
      thread_.detach();
      failure = answered ? "the sampler crashed" : "the sampler hung";
    }
    result.parts = shared_->files.close();
    if (shared_->files.is_closed) result.mounts = std::move(shared_->files.mounts);
  }
  if (failure.empty()) failure = shared_->failure;
  if (!failure.empty() && shared_->settings.takes_stacks) {
    result.failure = {"sampling-stopped",
                      "The host's threads were not sampled to the end (" + failure +
                          "), so later idle time has at most the line of the next CUDA call."};
  }
  return result;
}

}  // namespace gprof::launcher
