// What the trace says of the captured processes' launches, by class.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "collector/format/reader.h"
#include "collector/loops/outline.h"
#include "collector/store/log_codec.h"

namespace gprof::launcher {

// Launches of about one duration.
struct Bucket {
  std::uint64_t launches = 0;
  std::uint64_t total_ns = 0;
  std::uint64_t weight_ns = 0;  // start-up and warm-up count for little, and autotuning for nothing

  [[nodiscard]] std::uint64_t mean_ns() const { return total_ns / launches; }
};

// In all processes, on one model of GPU.
struct TracedClass {
  std::string kernel;  // mangled
  format::LaunchKey key;
  format::DeviceInfo gpu;
  std::uint64_t identity = 0;  // the same in every rank's launcher
  bool arguments_vary = false;
  int measurements = 0;
  int carveout_percent = -1;
  std::map<format::PartId, std::uint32_t> devices;  // of the processes that launched it
  std::uint64_t weight_ns = 0;
  bool is_set_apart = false;      // all its launches are
  std::map<int, Bucket> buckets;  // of the launches that no measurement speaks for yet
  // By process and correlation id, of the launches that were captured. A graph's can have several.
  // Kernels in the bodies of conditional nodes all have the id 0, and here the first stands for
  // them.
  std::map<std::pair<format::PartId, std::uint32_t>, std::vector<std::uint64_t>> captured_ns;

  void add(std::uint64_t duration_ns, loops::Purpose purpose = loops::Purpose::kWork);
};

struct TracedRun {
  std::vector<TracedClass> classes;
  std::multimap<format::PartId, format::KernelFault> faults;
};

// As TraceOutput::read_processes().
using ReadProcesses = std::function<void(
    const std::function<void(format::PartId, format::Payload&&)>&, const format::ReadOptions&)>;

// `meanwhile` is called often, and may throw. Throws format::TraceError.
TracedRun read_traced_run(const ReadProcesses& read, const store::Log& log,
                          const std::function<void()>& meanwhile);

}  // namespace gprof::launcher
