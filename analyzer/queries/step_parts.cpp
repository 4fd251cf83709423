#include "analyzer/queries/step_parts.h"

#include <algorithm>

namespace gprof::analyzer {

std::uint64_t steady_steps(const Steps& steps) {
  std::uint64_t count = 0;
  for (const Loop& loop : steps.loops) count += loop.count;
  return count;
}

std::vector<StepPart> step_parts(const Analysis& analysis) {
  double busy = 0;
  double idle = 0;
  for (const Loop& loop : analysis.steps.loops) {
    busy += static_cast<double>(loop.busy);
    idle += static_cast<double>(loop.own - loop.busy);
  }
  const auto count = static_cast<double>(steady_steps(analysis.steps));
  if (count == 0) return {};
  const double busy_share = analysis.steps.busy_share;
  std::vector<StepPart> parts = {{std::nullopt, rounded_time(busy / count), busy_share}};
  const auto add_idle = [&](IdleCause cause, double of_idle) {
    parts.push_back({cause, rounded_time(idle / count * of_idle), (1 - busy_share) * of_idle});
  };
  double explained = 0;
  for (const IdleTotal& total : analysis.idle.by_cause)
    explained += static_cast<double>(total.steady);
  for (const IdleTotal& total : analysis.idle.by_cause) {
    if (total.steady > 0) add_idle(total.cause, static_cast<double>(total.steady) / explained);
  }
  if (explained == 0 && idle > 0) add_idle(IdleCause::kShortGaps, 1);
  std::ranges::stable_sort(parts.begin() + 1, parts.end(), std::greater(), &StepPart::share);
  return parts;
}

const Loop& slowest_loop(const Steps& steps) {
  return *std::ranges::max_element(steps.loops, {}, [](const Loop& loop) {
    return std::pair(!loop.steps.empty(), loop.median);
  });
}

}  // namespace gprof::analyzer
