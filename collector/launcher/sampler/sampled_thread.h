// Samples one thread, and joins the samples that agree.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "collector/launcher/sampler/pace.h"
#include "collector/launcher/sampler/perf_samples.h"
#include "collector/launcher/sampler/sample_part.h"
#include "collector/launcher/sampler/stack_reader.h"
#include "collector/launcher/sampler/thread_state.h"

namespace gprof::launcher {

class SampledThread {
 public:
  struct Ids {
    pid_t process;
    pid_t thread;
    pid_t own;       // the thread's, in its own PID namespace
    pid_t recorded;  // the thread's, in the trace
  };

  SampledThread(Ids ids, bool is_of_child, StackReader& stacks, SamplePart& part);

  // One that feeds a GPU is sampled more often, and also where it has no stack of the user's.
  void set_feeds_gpu();
  [[nodiscard]] bool is_busy_at_the_side() const { return !feeds_gpu_ && is_busy_; }

  // Samples it if it is time. Returns when it next will be.
  std::uint64_t visit(std::uint64_t now, const Pace& pace);
  // Hands the part what it has been doing since `before` or longer.
  void flush(std::uint64_t before);
  // While nothing is recorded. The kernel then stops interrupting it for samples.
  void rest();
  [[nodiscard]] bool feeds_gpu() const { return feeds_gpu_; }

 private:
  void sample(std::uint64_t interval);
  void sample_native(const KernelState& seen, std::uint64_t time, std::uint64_t interval);
  void sample_running(std::uint64_t time, std::uint64_t interval);
  void note_native(std::uint64_t time, format::HostState state, const StackTop& top);
  void note(std::uint64_t time, format::HostState state, FrameTree::Node node);
  void end_run();

  Ids ids_;
  StackReader& stacks_;
  SamplePart& part_;
  ThreadState state_;
  python::OtherMemory memory_;
  std::optional<PerfSamples> perf_;
  bool is_first_;  // of its process
  bool feeds_gpu_ = false;
  bool is_busy_ = false;

  std::uint64_t due_ = 0;
  std::uint64_t planned_wait_ = 0;
  std::uint64_t last_active_ = 0;
  std::uint64_t time_without_perf_ = 0;
  std::optional<std::uint64_t> cpu_time_at_last_stack_;

  format::SampleRecord run_;  // the samples so far that agree; none while `end` is 0
  bool run_is_new_ = false;   // the part has nothing of it yet
};

}  // namespace gprof::launcher
