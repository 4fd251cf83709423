#include "collector/launcher/measure/replay_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "collector/launcher/system/failure.h"
#include "collector/launcher/system/installation.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;
using inject::Nanoseconds;
using replay::Reply;

constexpr Nanoseconds kPatienceWithStart = 30s;
// For restoring memory, loading code and setting an instrument up. Kernels have their own limit.
constexpr Nanoseconds kPatienceBeyondKernels = 30s;
constexpr Nanoseconds kPatienceWithLateReply = 500ms;
constexpr int kAttempts = 3;

// In a session of its own, so that Ctrl-C reaches only the launcher. What kernels print is dropped.
[[noreturn]] void become_replay_process(const char* path, int socket,
                                        const store::Process& program) {
  ::setsid();
  ::dup2(socket, STDIN_FILENO);
  ::fcntl(STDIN_FILENO, F_SETFD, 0);
  const int nowhere = ::open("/dev/null", O_WRONLY);
  ::dup2(nowhere, STDOUT_FILENO);
  ::dup2(nowhere, STDERR_FILENO);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  store::keep_away_from(program.landmarks);
  for (const std::string& variable : program.gpu_variables) {
    ::putenv(const_cast<char*>(variable.c_str()));
  }
  ::unsetenv("CUDA_LAUNCH_BLOCKING");  // it would put the host's time into that of a replay
  ::unsetenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION");  // it would write the captures to disk
  ::execl(path, path, nullptr);
  ::_exit(kOwnFailure);
}

cuda::CounterProblem explain_ending(int status) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return {kReplayHung};
  const std::string how = WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                                              : "exit code " + std::to_string(WEXITSTATUS(status));
  return {"replay-crashed", "the replay process crashed (" + how + ")"};
}

}  // namespace

void ReplayProcess::start() {
  if (is_running()) return;
  const std::string path = replay_program();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 ||
      (process_ = ::fork()) < 0) {
    throw Stopped{{"failed", std::string("no process could be started: ") + std::strerror(errno)}};
  }
  if (process_ == 0) become_replay_process(path.c_str(), ends[1], program_);
  ::close(ends[1]);
  socket_ = ends[0];
  replay::send_message(socket_, replay::encode(setup_));
}

Reply ReplayProcess::await_start() {
  Reply reply;
  for (int attempt = 0; !is_ready_ && attempt < kAttempts; ++attempt) {
    start();
    reply = receive(kPatienceWithStart);
    is_ready_ = is_running();
    if (reply.problem.code != replay::kAddressTaken) break;
  }
  reply.problem.lasting = !is_ready_;
  return reply;
}

Reply ReplayProcess::ask(const replay::Request& request) {
  // The deadline cut the last request short, and has moved since.
  if (owes_reply_) receive(kPatienceWithLateReply);
  for (int attempt = 1;; ++attempt) {
    if (Reply start = await_start(); !is_ready_) return start;
    replay::send_message(socket_, replay::encode(request));
    owes_reply_ = true;
    Reply reply = receive(kPatienceBeyondKernels + 64 * Nanoseconds(request.limit_ns));
    if (reply.problem.code != replay::kAddressTaken || attempt == 2) return reply;
  }
}

void ReplayProcess::kill() const {
  if (is_running()) ::kill(process_, SIGKILL);
}

int ReplayProcess::stop() {
  if (!is_running()) return 0;
  kill();
  int status = 0;
  ::waitpid(std::exchange(process_, 0), &status, 0);
  ::close(socket_);
  is_ready_ = owes_reply_ = false;
  return status;
}

Reply ReplayProcess::receive(Nanoseconds patience) {
  const auto end = Deadline::Clock::now() + patience;
  for (pollfd waiting{socket_, POLLIN}; deadline_.check(), ::poll(&waiting, 1, 10) <= 0;) {
    if (Deadline::Clock::now() < end) continue;
    stop();
    return {.problem = {"replay-crashed", "the replay process stopped answering"}};
  }
  const std::optional<std::string> bytes = replay::receive_message(socket_);
  if (!bytes) return {.problem = explain_ending(stop())};
  owes_reply_ = false;
  auto reply = replay::decode<Reply>(*bytes);
  if (reply.has_ended) stop();
  return reply;
}

}  // namespace gprof::launcher
