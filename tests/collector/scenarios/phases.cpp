// A host that does one thing after another, and prints when, and at which line.
#include <poll.h>
#include <unistd.h>

#include <future>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

constexpr auto kPhaseLength = 200ms;

std::string nanoseconds_now() {
  return std::to_string(std::chrono::system_clock::now().time_since_epoch() / 1ns);
}

// As python/phases.py prints it. The work is on the caller's line.
template <class Work>
void phase(const std::string& name, int line, const Work& work) {
  const std::string start = nanoseconds_now();
  work();
  print("[\"" + name + "\", " + std::to_string(line) + ", " + start + ", " + nanoseconds_now() +
        ", " + std::to_string(::getpid()) + "]");
}

SCENARIO(phases) {
  using std::chrono::steady_clock;
  count_to(1);
  const auto end = steady_clock::now() + 2 * kPhaseLength;
  std::promise<void> never;
  std::array<int, 2> ends{};
  pollfd silent{::pipe(ends.data()) == 0 ? ends[0] : -1, POLLIN, 0};
  // clang-format off
  phase("sleeping", __LINE__, [&] { std::this_thread::sleep_for(kPhaseLength); });
  phase("running", __LINE__, [&] { while (steady_clock::now() < end) {} });
  phase("lock", __LINE__, [&] { never.get_future().wait_for(kPhaseLength); });
  phase("peer", __LINE__, [&] { if (::poll(&silent, 1, kPhaseLength / 1ms) != 0) ::_exit(5); });
  // clang-format on
  add_one(zeros());
}

}  // namespace
}  // namespace gprof::scenarios
