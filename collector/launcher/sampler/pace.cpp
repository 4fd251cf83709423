#include "collector/launcher/sampler/pace.h"

#include <sched.h>

#include <algorithm>
#include <cstdio>

#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {
namespace {

constexpr double kMostPaceStretch = 20;
// The sampler takes the least of these shares of a core, but never less than the last.
constexpr double kCpuForEachProcess = 0.06;
constexpr double kCpuForEachCore = 0.01;
constexpr double kMostSamplerCpu = 0.5;
constexpr double kLeastSamplerCpu = 0.03;
// After so many records it samples half as often, after twice as many a third, and so on.
constexpr double kRecordsAtFullPace = 250'000;
constexpr std::size_t kSideThreadsAtFullPace = 5;

}  // namespace

std::uint64_t Pace::interval() const {
  return static_cast<std::uint64_t>(kMillisecond * std::max(stretch_for_cpu_, stretch_for_disk_));
}

// Together they get no more samples than one thread that feeds a GPU.
std::uint64_t Pace::side_interval() const {
  return interval() * std::max(load_.busy_side_threads, kSideThreadsAtFullPace);
}

// Together they get no more than 200 samples a second.
std::uint64_t Pace::idle_interval() const {
  return kMillisecond * std::max<std::uint64_t>(200, 5 * load_.threads);
}

void Pace::adapt(const Load& load) {
  const double allowed = std::max(
      kLeastSamplerCpu, std::min({kCpuForEachProcess * static_cast<double>(load.recorded_processes),
                                  kCpuForEachCore * cores_, kMostSamplerCpu}));
  // In small steps, since reading a binary for the first time is dear only once.
  stretch_for_cpu_ *= std::clamp(load.cpu_share / allowed, 0.7, 1.15);
  stretch_for_cpu_ = std::clamp(stretch_for_cpu_, 1.0, kMostPaceStretch);
  stretch_for_disk_ =
      std::min(1 + static_cast<double>(load.records) / kRecordsAtFullPace, kMostPaceStretch);
  load_ = load;
}

double usable_cores() {
  cpu_set_t allowed;
  const double cores =
      ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  double quota = 0;
  double period = 0;
  const bool is_limited =
      std::sscanf(proc_text("/sys/fs/cgroup/cpu.max").c_str(), "%lf %lf", &quota, &period) == 2;
  return is_limited ? std::min(cores, quota / period) : cores;
}

}  // namespace gprof::launcher
