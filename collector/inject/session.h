// What a profiled process has from its first CUDA or NVTX call on.
#pragma once

#include <atomic>

#include "collector/inject/capture_control.h"
#include "collector/inject/nccl_calls.h"
#include "collector/inject/recorder.h"
#include "collector/inject/settings.h"

namespace gprof::inject {

class ProgramState;

// Never destroyed. A forked child drops its parent's, and starts its own if it needs one.
class Session final : Recorder::Source {
 public:
  // Null unless the process runs under gprof-collect.
  static Session* get();
  static Session* if_started();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  Recorder& recorder() { return recorder_; }
  CaptureControl& capture() { return capture_; }
  NcclCalls& nccl() { return nccl_; }

  // The CUDA side, which comes later than NVTX if at all.
  void attach(Recorder::Source& cuda_side, const ProgramState& program) {
    program_ = &program;
    cuda_side_ = &cuda_side;
  }
  // Null before that.
  [[nodiscard]] const ProgramState* program() const { return program_; }

 private:
  explicit Session(Settings settings);

  void poll() override;
  std::uint64_t next_poll() override;
  void flush_for_exit() override;
  void account_for_losses() override;

  const Settings settings_;
  std::atomic<bool> constructed_ = false;  // the recorder's thread starts before the rest exists
  std::atomic<Recorder::Source*> cuda_side_ = nullptr;
  std::atomic<const ProgramState*> program_ = nullptr;
  NcclCalls nccl_;
  Recorder recorder_;
  CaptureControl capture_;
};

// Runs `work`, and turns an exception into a note in the trace: none may reach the program.
template <class Work>
void guarded(const Work& work) noexcept {
  void report_internal_error(const char* what) noexcept;
  const int saved_errno = errno;
  try {
    work();
  } catch (const std::exception& error) {
    report_internal_error(error.what());
  }
  errno = saved_errno;
}

}  // namespace gprof::inject
