#include "collector/launcher/sampler/burst_sources.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "collector/format/abstract_socket.h"
#include "collector/inject/counter_wait.h"
#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {
namespace {

// Empty if that is hidden, or under other mounts.
std::string cupti_of(pid_t process) {
  std::istringstream mappings(has_own_mounts(process) ? ""
                                                      : proc_text(process_path(process, "maps")));
  for (std::string line; std::getline(mappings, line);) {
    if (line.find("/libcupti.so") != std::string::npos) return line.substr(line.find('/'));
  }
  return {};
}

// A child that another thread forked meanwhile may have it open too, so closing would not do.
void hang_up(int socket) {
  ::shutdown(socket, SHUT_RDWR);
  ::close(socket);
}

}  // namespace

BurstSources::BurstSources(const inject::Settings& settings)
    : listener_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (format::attach_socket(listener_, inject::counter_wait_socket(settings), ::bind))
    ::listen(listener_, SOMAXCONN);
}

BurstSources::~BurstSources() {
  hang_up(listener_);
  for (const Waiter& waiter : waiters_) hang_up(waiter.socket);
}

void BurstSources::accept_waiters() {
  for (int socket = -1; (socket = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    ucred peer{};
    socklen_t size = sizeof peer;
    // We are going to load the library that it has.
    if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == ::geteuid()) {
      waiters_.push_back({socket, peer.pid, std::chrono::steady_clock::now(), {}});
    } else {
      hang_up(socket);
    }
  }
}

bool BurstSources::must_wait(Waiter& waiter) {
  const bool is_late =
      std::chrono::steady_clock::now() - waiter.since > inject::kLongestWaitForCounters;
  if (waiter.uuid.empty()) {
    std::array<char, 128> uuid{};
    if (::recv(waiter.socket, uuid.data(), uuid.size() - 1, MSG_DONTWAIT) <= 0) return !is_late;
    waiter.uuid = uuid.data();
  }
  const auto [entry, is_new] = sources_.try_emplace(waiter.uuid);
  Source& source = entry->second;
  try {
    if (is_new) source.process.emplace(waiter.uuid, cupti_of(waiter.process));
  } catch (const std::runtime_error& error) {
    source.problem = error.what();
  }
  if (source.process) receive(source);
  if (!source.process || source.process->has_counters()) return false;
  if (is_late) {
    source.process.reset();
    source.problem = "taking the counters took too long";
  }
  return !is_late;
}

bool BurstSources::serve_waiting_processes() {
  accept_waiters();
  for (Waiter& waiter : waiters_) {
    if (!must_wait(waiter)) hang_up(std::exchange(waiter.socket, -1));
  }
  std::erase_if(waiters_, [](const Waiter& waiter) { return waiter.socket < 0; });
  return !waiters_.empty();
}

void BurstSources::receive(Source& source) {
  source.problem = source.process->take(source.samples);
  if (!source.problem.empty()) source.process.reset();
}

std::map<std::string, BurstSources::Bursts> BurstSources::take(
    const std::vector<std::string>& wanted) {
  std::map<std::string, Bursts> taken;
  for (const std::string& uuid : wanted)
    taken[uuid].problem = "the program runs as another user, or in a network of its own";
  for (auto& [uuid, source] : sources_) {
    if (source.process) {
      source.process->set_wanted(std::ranges::count(wanted, uuid) > 0);
      receive(source);
    }
    taken[uuid] = {std::exchange(source.samples, {}), source.problem};
  }
  return taken;
}

}  // namespace gprof::launcher
