// Keeps the collector's own threads and driver calls apart from the program's.
#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace gprof::inject {

// How many driver calls this thread is in. Only the outermost can be the program's.
inline constinit thread_local int call_depth = 0;

// While one exists, this thread's driver calls are the collector's, and are ignored.
class OwnCalls {
 public:
  OwnCalls() { ++call_depth; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { --call_depth; }
};

// The program's signals are not for this thread, and SIGXFSZ becomes a plain write error.
// Throws std::system_error.
template <class Work>
std::thread start_own_thread(Work work) {
  struct Masked {
    Masked() {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~Masked() { ::pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
    sigset_t previous{};
  };
  const Masked masked;
  return std::thread(std::move(work));
}

}  // namespace gprof::inject
