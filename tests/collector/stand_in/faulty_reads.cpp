// Preloaded, it crashes the thread that reads another process.
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace {

void fill_stack() {
  while (true) *static_cast<volatile char*>(__builtin_alloca(1024)) = 0;
}

}  // namespace

extern "C" ssize_t process_vm_readv(pid_t process, const iovec* /*here*/, unsigned long /*count*/,
                                    const iovec* /*there*/, unsigned long /*count*/,
                                    unsigned long /*flags*/) noexcept {
  if (process == ::getpid()) return -1;
  if (std::getenv("FILL_STACK") != nullptr) fill_stack();
  std::raise(SIGSEGV);
  return -1;
}
