#include "collector/launcher/sampler/nvml_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <optional>
#include <stdexcept>
#include <thread>

#include "collector/inject/host.h"
#include "collector/launcher/sampler/nvml.h"

namespace gprof::launcher {
namespace {

struct NvmlAnswer {
  format::GpuStateRecord state;
  std::array<char, 128> problem{};
};

// Each question is a UUID.
[[noreturn]] void answer_from_nvml(int socket) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_DUMPABLE, 0);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(fault, SIG_DFL);
  std::optional<Nvml> nvml;
  std::map<std::string, Nvml::Gpu> gpus;
  std::array<char, 256> question{};
  for (ssize_t size = 0; (size = ::recv(socket, question.data(), question.size(), 0)) > 0;) {
    NvmlAnswer answer;
    try {
      const std::string uuid(question.data(), size);
      if (!nvml) nvml.emplace();
      if (!gpus.contains(uuid)) gpus.emplace(uuid, nvml->find(uuid));
      const std::uint64_t time = inject::now();
      answer.state = nvml->read(gpus.at(uuid));
      answer.state.time = time;
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(answer.problem.data(), answer.problem.size() - 1);
    }
    ::send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

}  // namespace

NvmlProcess::NvmlProcess() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("no socket could be made");
  socket_ = ends[0];
  process_ = ::fork();
  if (process_ == 0) {
    ::close(socket_);
    answer_from_nvml(ends[1]);
  }
  ::close(ends[1]);
}

// One that is stuck in the driver is left to end by itself.
NvmlProcess::~NvmlProcess() {
  using namespace std::chrono_literals;
  ::close(socket_);
  if (process_ < 0) return;
  ::kill(process_, SIGKILL);
  for (auto waited = 0ms; waited < 1s && ::waitpid(process_, nullptr, WNOHANG) == 0; waited += 2ms)
    std::this_thread::sleep_for(2ms);
}

format::GpuStateRecord NvmlProcess::read(const std::string& uuid,
                                         const std::atomic<bool>& is_to_stop) const {
  constexpr int kMillisecondsBetweenLooks = 20;
  ::send(socket_, uuid.data(), uuid.size(), MSG_NOSIGNAL);
  for (pollfd answered{socket_, POLLIN, 0}; ::poll(&answered, 1, kMillisecondsBetweenLooks) == 0;) {
    if (is_to_stop) throw std::runtime_error("NVML did not answer");
  }
  NvmlAnswer answer;
  if (::recv(socket_, &answer, sizeof answer, 0) != sizeof answer)
    throw std::runtime_error("the process that reads NVML crashed, or could not start");
  if (answer.problem.front() != 0) throw std::runtime_error(answer.problem.data());
  return answer.state;
}

}  // namespace gprof::launcher
