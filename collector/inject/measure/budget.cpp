#include "collector/inject/measure/budget.h"

#include <algorithm>

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

constexpr double kMajorShare = 0.1;

// Upper ends of what an H100 showed.
constexpr Nanoseconds kCountersSetUp = 20ms;
constexpr Nanoseconds kSamplingSetUp = 200ms;
constexpr Nanoseconds kPatching = 10ms;
constexpr int kWorstSlowdown = 400;
constexpr int kSlowdownWithoutInstructions = 40;
constexpr Nanoseconds kCostPerInstruction = 2ns;

}  // namespace

bool Budget::affords(Nanoseconds cost, double share) const {
  return spent + cost <= total * (0.5 + 0.5 * std::min(1.0, share / kMajorShare));
}

Nanoseconds counters_cost(Nanoseconds duration, std::size_t passes) {
  return (kCountersSetUp + duration) * static_cast<int>(passes);
}

Nanoseconds stalls_cost(Nanoseconds duration) {
  return kSamplingSetUp + duration;
}

Nanoseconds source_cost(Nanoseconds duration, std::optional<std::uint64_t> instructions) {
  const Nanoseconds worst = duration * kWorstSlowdown;
  if (!instructions) return kPatching + worst;
  return kPatching +
         std::min(worst, duration * kSlowdownWithoutInstructions +
                             kCostPerInstruction * static_cast<std::int64_t>(*instructions));
}

}  // namespace gprof::inject
