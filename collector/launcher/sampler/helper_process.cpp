#include "collector/launcher/sampler/helper_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace gprof::launcher {

HelperProcess::HelperProcess(const std::function<void(int socket)>& work) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("no socket could be made");
  socket_ = ends[0];
  process_ = ::fork();
  if (process_ == 0) {
    ::close(socket_);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::prctl(PR_SET_DUMPABLE, 0);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(fault, SIG_DFL);
    const int nowhere = ::open("/dev/null", O_WRONLY);
    ::dup2(nowhere, STDOUT_FILENO);
    ::dup2(nowhere, STDERR_FILENO);
    work(ends[1]);
    ::_exit(0);
  }
  ::close(ends[1]);
}

// One that is stuck in the driver is left to end by itself.
HelperProcess::~HelperProcess() {
  using namespace std::chrono_literals;
  ::close(socket_);
  if (process_ < 0) return;
  ::kill(process_, SIGKILL);
  for (auto waited = 0ms; waited < 1s && ::waitpid(process_, nullptr, WNOHANG) == 0; waited += 2ms)
    std::this_thread::sleep_for(2ms);
}

}  // namespace gprof::launcher
