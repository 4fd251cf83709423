#include "collector/launcher/sampler/helper_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace gprof::launcher {

namespace {

// A helper executes nothing, so it would hold all that our other threads had open at the fork. One
// that reads a pipe to its end would then wait for ever.
void close_all_but(int kept) {
  std::vector<int> descriptors;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc))
    descriptors.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : descriptors) {
    if (descriptor != kept) ::close(descriptor);
  }
}

}  // namespace

HelperProcess::HelperProcess(const std::function<void(int socket)>& work) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("no socket could be made");
  socket_ = ends[0];
  process_ = ::fork();
  if (process_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Above the standard streams, one of which may have been closed.
    const int own_end = ::fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_all_but(own_end);
    ::prctl(PR_SET_DUMPABLE, 0);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(fault, SIG_DFL);
    const int nowhere = ::open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere, stream);
    work(own_end);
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
