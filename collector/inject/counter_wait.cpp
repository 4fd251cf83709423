#include "collector/inject/counter_wait.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "collector/format/abstract_socket.h"

namespace gprof::inject {

std::string counter_wait_socket(const Settings& settings) {
  return "gprof-wait-" + settings.alarm.name;
}

void wait_for_counters(const Settings& settings, const std::string& uuid) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  const auto waited = [&] { return std::chrono::steady_clock::now() - start; };
  pollfd answer{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), POLLIN, 0};
  if (answer.fd < 0) return;
  // gprof-collect begins to listen just after it has started the program.
  while (!format::attach_socket(answer.fd, counter_wait_socket(settings), ::connect) &&
         waited() < 1s) {
    std::this_thread::sleep_for(5ms);
  }
  if (::send(answer.fd, uuid.data(), uuid.size(), MSG_NOSIGNAL) > 0) {
    while (::poll(&answer, 1, 100) <= 0 && waited() < kLongestWaitForCounters + 2s) {
    }
  }
  ::close(answer.fd);
}

}  // namespace gprof::inject
