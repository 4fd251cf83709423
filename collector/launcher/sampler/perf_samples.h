// The kernel's own samples of a running thread: the only way to its registers without stopping it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "collector/launcher/sampler/proc_file.h"
#include "collector/launcher/sampler/unwinder.h"

namespace gprof::launcher {

class PerfSamples {
 public:
  struct Sample {
    std::uint64_t time = 0;  // on the trace's clock
    StackTop top;            // its copy lasts until the next call
  };

  // One for each `period` nanoseconds that the thread runs.
  PerfSamples(pid_t thread, std::uint64_t period);
  PerfSamples(const PerfSamples&) = delete;
  PerfSamples& operator=(const PerfSamples&) = delete;
  ~PerfSamples();

  [[nodiscard]] bool works() const { return ring_ != nullptr; }
  // The system allows no perf events at all.
  [[nodiscard]] bool was_refused() const { return was_refused_; }
  [[nodiscard]] std::uint64_t period() const { return period_; }

  // The oldest that has not been taken.
  std::optional<Sample> take();

 private:
  void copy_out(std::uint64_t position, void* to, std::size_t bytes) const;

  std::uint64_t period_;
  KeptDescriptor clock_;
  KeptDescriptor page_faults_;
  void* ring_ = nullptr;
  bool was_refused_ = false;
  std::string stack_;
};

}  // namespace gprof::launcher
