// How often to sample, so that it costs little of the machine and of the disk.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gprof::launcher {

inline constexpr std::uint64_t kMillisecond = 1'000'000;

// Times are in nanoseconds.
class Pace {
 public:
  // `cores` is this launcher's share of the machine.
  explicit Pace(double cores) : cores_(cores) {}

  // For the threads that feed a GPU.
  [[nodiscard]] std::uint64_t interval() const;
  // For each of the others that is at work.
  [[nodiscard]] std::uint64_t side_interval() const;
  // For each of them once it has waited in one place for long.
  [[nodiscard]] std::uint64_t idle_interval() const;

  struct Load {
    double cpu_share = 0;  // of one core, that the sampler has lately taken
    std::size_t recorded_processes = 0;
    std::size_t busy_side_threads = 0;
    std::size_t threads = 0;
    std::size_t records = 0;  // written so far, for each recorded process
  };
  // Called about ten times a second.
  void adapt(const Load& load);

 private:
  double cores_;
  double stretch_for_cpu_ = 1;
  double stretch_for_disk_ = 1;
  Load load_;
};

// The cores that this process may use, within its cgroup's quota.
double usable_cores();

}  // namespace gprof::launcher
