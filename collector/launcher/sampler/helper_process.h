// A child that calls NVIDIA's libraries. A crash in one would end gprof-collect, and with that the
// program.
#pragma once

#include <sys/types.h>

#include <functional>

namespace gprof::launcher {

// It dies with the thread that made it.
class HelperProcess {
 public:
  // `work` gets the other end of a socket of packets, and none of our other descriptors. Throws
  // std::runtime_error.
  explicit HelperProcess(const std::function<void(int socket)>& work);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  [[nodiscard]] int socket() const { return socket_; }

 private:
  int socket_ = -1;
  pid_t process_ = -1;
};

}  // namespace gprof::launcher
