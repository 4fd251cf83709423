#include "collector/cuda/counter_claim.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <utility>

namespace gprof::cuda {
namespace {

int new_claim_socket() {
  return ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

}  // namespace

CounterClaim::CounterClaim(std::string uuid)
    : uuid_(std::move(uuid)), socket_(new_claim_socket()) {}

CounterClaim::~CounterClaim() {
  ::close(socket_);
}

template <class Call>
bool CounterClaim::with_name(int socket, const Call& call) const {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("gprof-counters-" + uuid_).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool CounterClaim::take_for_sampling() {
  return with_name(socket_, ::bind) && ::listen(socket_, SOMAXCONN) == 0;
}

bool CounterClaim::is_asked_for(std::chrono::milliseconds time) const {
  pollfd asked{socket_, POLLIN, 0};
  return ::poll(&asked, 1, static_cast<int>(time.count())) > 0;
}

// A replay has the name without listening, so another replay goes on at once.
void CounterClaim::take_for_replays() {
  constexpr int kPatienceMs = 3000;
  if (with_name(socket_, ::bind)) return;
  pollfd asking{new_claim_socket(), POLLIN, 0};
  if (with_name(asking.fd, ::connect)) ::poll(&asking, 1, kPatienceMs);
  ::close(asking.fd);
  with_name(socket_, ::bind);
}

}  // namespace gprof::cuda
