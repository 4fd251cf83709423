#include "collector/launcher/sampler/thread_state.h"

#include <sys/syscall.h>

#include <array>
#include <cstdlib>
#include <string>

namespace gprof::launcher {
namespace {

using format::HostState;

// As /proc/PID/task/TID/syscall has it.
struct BlockingCall {
  long number = 0;                       // -1 outside any
  std::array<std::uint64_t, 8> words{};  // six arguments, the stack pointer and the instruction
};

BlockingCall parse_call(const char* line) {
  BlockingCall call;
  char* next = nullptr;
  call.number = std::strtol(line, &next, 10);
  for (std::size_t i = call.number < 0 ? 6 : 0; i < call.words.size(); ++i) {
    call.words[i] = std::strtoull(next, &next, 16);
  }
  return call;
}

// By its name, since asking the file itself could block as the program does.
HostState wait_for_descriptor(pid_t process, std::uint64_t descriptor) {
  const std::string target =
      link_target(process_path(process, "fd/" + std::to_string(static_cast<int>(descriptor))));
  if (target.empty()) return HostState::kUnknown;
  const bool is_terminal = target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
  return target.starts_with('/') && !is_terminal ? HostState::kWaitsForFile
                                                 : HostState::kWaitsForPeer;
}

HostState wait_in(pid_t process, const BlockingCall& call) {
  switch (call.number) {
    case SYS_futex:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_semop:
    case SYS_semtimedop:
      return HostState::kWaitsForLock;
#ifdef SYS_pause
    case SYS_pause:
#endif
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return HostState::kSleeping;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:  // with no descriptors, it is time.sleep() up to Python 3.10
      return static_cast<int>(call.words[0]) == 0 ? HostState::kSleeping : HostState::kWaitsForPeer;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return call.words[1] == 0 ? HostState::kSleeping : HostState::kWaitsForPeer;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
    case SYS_vfork:
#endif
    case SYS_epoll_pwait:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
      return HostState::kWaitsForPeer;
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_sendfile:
      return wait_for_descriptor(process, call.words[0]);
#ifdef SYS_open
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_mkdir:
    case SYS_rename:
    case SYS_unlink:
#endif
    case SYS_openat:
    case SYS_close:
    case SYS_newfstatat:
    case SYS_fstat:
    case SYS_statx:
    case SYS_getdents64:
    case SYS_mkdirat:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_unlinkat:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_copy_file_range:
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_msync:
    case SYS_sync:
    case SYS_io_getevents:
      return HostState::kWaitsForFile;
    default:
      return HostState::kUnknown;
  }
}

}  // namespace

ThreadState::ThreadState(pid_t process, pid_t thread)
    : process_(process),
      system_call_(thread_path(process, thread, "syscall")),
      status_(thread_path(process, thread, "stat")),
      schedule_(thread_path(process, thread, "schedstat")) {}

std::optional<KernelState> ThreadState::read() {
  const std::string_view line = is_coarse_ ? std::string_view() : system_call_.read();
  has_seen_call_ = has_seen_call_ || !line.empty();
  if (line.starts_with('r')) return KernelState{HostState::kRunning};
  if (line.empty()) {
    const char letter = state_letter();
    if (letter == 0 || letter == 'Z' || letter == 'X') return std::nullopt;
    is_coarse_ = !has_seen_call_;  // else it is only on its way out
    return KernelState{letter == 'R' ? HostState::kRunning : HostState::kUnknown};
  }
  const BlockingCall call = parse_call(line.data());
  if (call.words[6] == 0) return std::nullopt;  // a zombie
  return KernelState{.state = wait_in(process_, call),
                     .futex = call.number == SYS_futex ? call.words[0] : 0,
                     .stack_pointer = call.words[6],
                     .instruction = call.words[7]};
}

// It follows the thread's name, which may hold anything.
char ThreadState::state_letter() {
  const std::string_view line = status_.read();
  const std::size_t name_end = line.rfind(") ");
  return name_end == std::string_view::npos ? '\0' : line.data()[name_end + 2];
}

std::optional<std::uint64_t> ThreadState::cpu_time() {
  const std::string_view line = schedule_.read();
  const std::uint64_t time = line.empty() ? 0 : std::strtoull(line.data(), nullptr, 10);
  return time != 0 ? std::optional(time) : std::nullopt;
}

void ThreadState::rest() {
  system_call_.rest();
  status_.rest();
  schedule_.rest();
}

}  // namespace gprof::launcher
