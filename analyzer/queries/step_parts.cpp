#include "analyzer/queries/step_parts.h"

#include <algorithm>

namespace gprof::analyzer {

std::uint64_t steady_steps(const Steps& steps) {
  std::uint64_t count = 0;
  for (const Loop& loop : steps.loops) count += loop.count;
  return count;
}

std::vector<StepPart> step_parts(const Analysis& analysis) {
  double own = 0;
  for (const Loop& loop : analysis.steps.loops) own += static_cast<double>(loop.own);
  const auto count = static_cast<double>(steady_steps(analysis.steps));
  if (own == 0 || count == 0) return {};
  const auto part = [&](std::optional<IdleCause> cause, double share) {
    return StepPart{cause, rounded_time(own / count * share), share};
  };
  const double busy = analysis.steps.busy_share;
  std::vector<StepPart> parts = {part(std::nullopt, busy)};
  double idle = 0;
  for (const IdleTotal& total : analysis.idle.by_cause) idle += static_cast<double>(total.steady);
  for (const IdleTotal& total : analysis.idle.by_cause) {
    if (total.steady == 0) continue;
    parts.push_back(part(total.cause, (1 - busy) * static_cast<double>(total.steady) / idle));
  }
  if (idle == 0 && busy < 1) parts.push_back(part(IdleCause::kShortGaps, 1 - busy));
  std::ranges::stable_sort(parts.begin() + 1, parts.end(), std::greater(), &StepPart::share);
  return parts;
}

const Loop& slowest_loop(const Steps& steps) {
  return *std::ranges::max_element(steps.loops, {}, [](const Loop& loop) {
    return std::pair(!loop.steps.empty(), loop.median);
  });
}

}  // namespace gprof::analyzer
