#include "collector/cuda/counter_claim.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "collector/format/abstract_socket.h"

namespace gprof::cuda {
namespace {

int new_claim_socket() {
  return ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

}  // namespace

CounterClaim::CounterClaim(const std::string& uuid)
    : name_("gprof-counters-" + uuid), socket_(new_claim_socket()) {}

CounterClaim::~CounterClaim() {
  ::close(socket_);
}

bool CounterClaim::take_for_sampling() {
  return format::attach_socket(socket_, name_, ::bind) && ::listen(socket_, SOMAXCONN) == 0;
}

bool CounterClaim::is_asked_for(std::chrono::milliseconds time, int other) const {
  std::array<pollfd, 2> both = {{{socket_, POLLIN, 0}, {other, POLLIN, 0}}};
  return ::poll(both.data(), both.size(), static_cast<int>(time.count())) > 0 &&
         both[0].revents != 0;
}

// A replay has the name without listening, so another replay goes on at once.
void CounterClaim::take_for_replays() {
  constexpr int kPatienceMs = 3000;
  if (format::attach_socket(socket_, name_, ::bind)) return;
  pollfd asking{new_claim_socket(), POLLIN, 0};
  if (format::attach_socket(asking.fd, name_, ::connect)) ::poll(&asking, 1, kPatienceMs);
  ::close(asking.fd);
  format::attach_socket(socket_, name_, ::bind);
}

}  // namespace gprof::cuda
