// Preloaded, it crashes the thread that reads another process.
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>

extern "C" ssize_t process_vm_readv(pid_t process, const iovec* /*here*/, unsigned long /*count*/,
                                    const iovec* /*there*/, unsigned long /*count*/,
                                    unsigned long /*flags*/) noexcept {
  if (process != ::getpid()) std::raise(SIGSEGV);
  return -1;
}
