#include "collector/inject/alarm.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <utility>

#include "collector/format/abstract_socket.h"
#include "collector/format/trace_header.h"

namespace gprof::inject {
namespace {

std::atomic<const AlarmAddress*> alarm_address = nullptr;

std::string alarm_prefix(std::uint64_t run) {
  return "gprof-cuda-" + std::to_string(run) + '-';
}

int open_alarm_socket() {
  return ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

}  // namespace

void set_alarm_address(const AlarmAddress& address) {
  alarm_address = &address;
}

void raise_alarm(const std::string& cause) {
  const AlarmAddress* address = alarm_address;
  if (address == nullptr) return;
  const std::string message = std::to_string(address->key) + ' ' + cause;
  const int socket = open_alarm_socket();
  if (socket < 0) return;
  if (format::attach_socket(socket, address->name, ::connect)) {
    ::send(socket, message.data(), message.size(), MSG_NOSIGNAL);
  }
  ::close(socket);
}

AlarmListener::AlarmListener(std::uint64_t run)
    : address_{alarm_prefix(run) + std::to_string(format::random_id()), format::random_id()},
      socket_(open_alarm_socket()) {
  format::attach_socket(socket_, address_.name, ::bind);
}

AlarmListener::~AlarmListener() {
  if (socket_ >= 0) ::close(socket_);
}

std::optional<std::string> AlarmListener::close() {
  const std::string opening = std::to_string(address_.key) + ' ';
  std::optional<std::string> cause;
  std::array<char, 8192> buffer{};
  for (ssize_t size = 0;
       !cause && (size = ::recv(socket_, buffer.data(), buffer.size(), 0)) >= 0;) {
    const std::string_view message(buffer.data(), size);
    if (message.starts_with(opening)) cause = message.substr(opening.size());
  }
  ::close(std::exchange(socket_, -1));
  return cause;
}

bool has_alarm_listener(std::uint64_t run) {
  const std::string name = '@' + alarm_prefix(run);
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    if (line.find(name) != std::string::npos) return true;
  }
  return false;
}

}  // namespace gprof::inject
