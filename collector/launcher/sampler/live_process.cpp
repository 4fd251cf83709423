#include "collector/launcher/sampler/live_process.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <optional>
#include <random>
#include <span>
#include <utility>

#include "collector/cuda/counter_access.h"
#include "collector/cuda/counter_claim.h"
#include "collector/cuda/live_session.h"
#include "collector/inject/host.h"

namespace gprof::launcher {
namespace {

using namespace std::chrono_literals;

// The first is empty, and says that the counters are taken.
struct LivePacket {
  std::size_t count = 0;
  std::array<format::LiveSampleRecord, 512> samples;
  std::array<char, 256> problem{};
};

void send_samples(int socket, std::span<const format::LiveSampleRecord> samples) {
  for (LivePacket packet; !samples.empty(); samples = samples.subspan(packet.count)) {
    packet.count = std::min(samples.size(), packet.samples.size());
    std::ranges::copy(samples.first(packet.count), packet.samples.begin());
    ::send(socket, &packet, sizeof packet, MSG_NOSIGNAL);
  }
}

// Ever more seldom, so that a day has some 80 bursts. At random, to keep step with no loop.
std::chrono::milliseconds wait_between_bursts(std::uint64_t first, std::minstd_rand& random) {
  const inject::Nanoseconds age(inject::now() - std::min(first, inject::now()));
  const auto mean = std::max(duration_cast<std::chrono::milliseconds>(age / 8), 150ms);
  return mean / 2 + std::chrono::milliseconds(random() % mean.count());
}

// Only the reading has the lowest priority: a burst whose end is put off overflows.
std::vector<format::LiveSampleRecord> burst_of(cuda::LiveSession& session) {
  session.take_burst();
  const auto read = [&] {
    ::setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1);  // on Linux, of this thread alone
    return session.read_burst();
  };
  return std::async(std::launch::async, read).get();
}

// Returns why it has stopped.
std::string sample_live(int socket, const std::string& uuid, const std::string& cupti) {
  if (cuda::counters_are_denied()) return cuda::denied_counters().cause;
  cuda::CounterClaim claim(uuid);
  if (!claim.take_for_sampling()) return "another gprof-collect holds the GPU's counters";
  ::setenv("CUDA_VISIBLE_DEVICES", uuid.c_str(), /*replace=*/1);
  cuda::load_driver();
  cuda::load_cupti(cupti);
  cuda::api().cuptiActivityRegisterTimestampCallback.checked(inject::now);
  cuda::api().cuInit.checked(0);
  cuda::LiveSession session(0);
  const LivePacket taken;
  ::send(socket, &taken, sizeof taken, MSG_NOSIGNAL);

  std::minstd_rand random(inject::now());
  std::optional<std::uint64_t> wanted_since;
  while (
      !claim.is_asked_for(wanted_since ? wait_between_bursts(*wanted_since, random) : 1h, socket)) {
    for (bool wanted = false; ::recv(socket, &wanted, sizeof wanted, MSG_DONTWAIT) > 0;)
      wanted_since = wanted ? std::optional(inject::now()) : std::nullopt;
    if (wanted_since) send_samples(socket, burst_of(session));
  }
  return "a replay needed the GPU's counters";
}

void run_live_process(int socket, const std::string& uuid, const std::string& cupti) {
  std::string problem;
  try {
    problem = sample_live(socket, uuid, cupti);
  } catch (const cuda::Error& error) {
    problem = cuda::explain_counter_error(error).cause;
  } catch (const std::exception& error) {
    problem = error.what();
  }
  LivePacket packet;
  problem.copy(packet.problem.data(), packet.problem.size() - 1);
  ::send(socket, &packet, sizeof packet, MSG_NOSIGNAL);
}

}  // namespace

LiveProcess::LiveProcess(const std::string& uuid, const std::string& cupti)
    : process_([&](int socket) { run_live_process(socket, uuid, cupti); }) {}

void LiveProcess::set_wanted(bool are_wanted) {
  if (std::exchange(are_wanted_, are_wanted) != are_wanted)
    ::send(process_.socket(), &are_wanted, sizeof are_wanted, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::string LiveProcess::take(std::vector<format::LiveSampleRecord>& samples) {
  for (LivePacket packet;;) {
    const ssize_t size = ::recv(process_.socket(), &packet, sizeof packet, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return {};
    if (size != sizeof packet) return "the process that reads them crashed, or could not start";
    if (packet.problem.front() != 0) return packet.problem.data();
    has_counters_ = true;
    samples.insert(samples.end(), packet.samples.begin(), packet.samples.begin() + packet.count);
  }
}

}  // namespace gprof::launcher
