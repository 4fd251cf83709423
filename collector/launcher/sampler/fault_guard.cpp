#include "collector/launcher/sampler/fault_guard.h"

#include <unistd.h>

#include <array>
#include <csignal>

namespace gprof::launcher {
namespace {

constexpr std::array kFaultSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

std::array<struct sigaction, NSIG> actions_before_guard{};
constinit thread_local sem_t* crash_of_this_thread = nullptr;

void on_thread_fault(int signal, siginfo_t* info, void* /*context*/) {
  const bool is_from_outside = info->si_code <= 0 && info->si_pid != ::getpid();
  if (crash_of_this_thread != nullptr && !is_from_outside) {
    ::sem_post(crash_of_this_thread);
    while (true) ::pause();
  }
  ::sigaction(signal, &actions_before_guard[signal], nullptr);
  // A true fault comes again by itself.
  if (info->si_code <= 0) std::raise(signal);
}

}  // namespace

void stop_alone_on_fault(sem_t& crashed) {
  crash_of_this_thread = &crashed;
  struct sigaction action {};
  action.sa_sigaction = on_thread_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // Else a full stack would kill the launcher, and the program with it.
  static std::array<char, 64 << 10> room;
  const stack_t spare{.ss_sp = room.data(), .ss_size = room.size()};
  stack_t present{};
  ::sigaltstack(nullptr, &present);
  if ((present.ss_flags & SS_DISABLE) != 0) ::sigaltstack(&spare, nullptr);
  ::sigfillset(&action.sa_mask);
  sigset_t faults;
  ::sigemptyset(&faults);
  for (const int signal : kFaultSignals) {
    ::sigaction(signal, &action, &actions_before_guard[signal]);
    // One from outside is for the program, and abort() unblocks it by itself.
    if (signal != SIGABRT) ::sigaddset(&faults, signal);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

}  // namespace gprof::launcher
