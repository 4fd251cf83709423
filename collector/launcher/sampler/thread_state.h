// What the kernel says that a thread is doing, with no need to stop it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "collector/format/records.h"
#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {

struct KernelState {
  format::HostState state = format::HostState::kUnknown;
  // These are 0 unless it is blocked.
  std::uint64_t futex = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction = 0;
};

class ThreadState {
 public:
  ThreadState(pid_t process, pid_t thread);

  // Nothing once the thread has ended.
  std::optional<KernelState> read();
  // Whether the system has never told what the thread waits for.
  [[nodiscard]] bool is_coarse() const { return is_coarse_; }
  // In nanoseconds, to within a scheduler's tick. Nothing if the kernel does not count it.
  std::optional<std::uint64_t> cpu_time();
  void rest();

 private:
  char state_letter();

  pid_t process_;
  ProcLine system_call_;
  ProcLine status_;
  ProcLine schedule_;
  bool has_seen_call_ = false;
  bool is_coarse_ = false;
};

}  // namespace gprof::launcher
