// Unix sockets whose names are in no file system, and so end with their process.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string>

namespace gprof::format {

// `call` is bind() or connect().
template <class Call>
bool attach_socket(int socket, const std::string& name, const Call& call) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + length) == 0;
}

}  // namespace gprof::format
