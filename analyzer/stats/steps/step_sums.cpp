#include "analyzer/stats/steps/step_sums.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace gprof::analyzer {

constexpr std::array kListsOfLoops = {&Steps::loops, &Steps::phases};

// Ranks step together, so the middle one speaks for them. A process that only helps, with a loop of
// its own, must not: each loop counts by its GPU time.
void combine_loops(Steps& steps) {
  if (steps.loops.empty()) return;
  std::vector<const Loop*> loops;
  double busy = 0;
  for (const Loop& loop : steps.loops) {
    loops.push_back(&loop);
    busy += static_cast<double>(loop.busy);
  }
  std::ranges::stable_sort(loops, {}, &Loop::median);
  auto middle = loops.begin();
  for (double sum = 0; middle + 1 != loops.end(); ++middle) {
    sum += static_cast<double>((*middle)->busy);
    if (2 * sum >= busy) break;
  }
  static_cast<StepFigures&>(steps) = **middle;

  std::erase_if(loops, [&](const Loop* loop) {
    return loop->median / 2 > steps.median || loop->median < steps.median / 2;
  });
  double shares = 0;
  for (const Loop* loop : loops) shares += loop->busy_share;
  steps.busy_share = shares / static_cast<double>(loops.size());
}

void add_steps(Steps& job, Steps group, const Renumbering& places) {
  constexpr std::size_t kMostSingleSteps = 1 << 18;
  std::size_t kept = 0;
  for (const auto list : kListsOfLoops) {
    for (const Loop& loop : job.*list) kept += loop.steps.size();
  }
  for (const auto list : kListsOfLoops) {
    for (Loop& loop : group.*list) {
      loop.gpu = places.gpus[loop.gpu];
      loop.process += places.first_process;
      loop.kernel = places.kernel(loop.kernel);
      if (kept + loop.steps.size() > kMostSingleSteps) loop.steps = std::vector<Step>();
      kept += loop.steps.size();
      (job.*list).push_back(std::move(loop));
    }
  }
  for (SlowStep& step : group.slow) {
    step.gpu = places.gpus[step.gpu];
    step.process += places.first_process;
    step.kernel = places.kernel(step.kernel);
    job.slow.push_back(std::move(step));
  }
  keep_slowest(job.slow);
  job.is_most_of_run |= group.is_most_of_run;
  add_capped(job.autotuning, group.autotuning);
}

void finish_steps(Steps& job, const std::vector<Time>& shifts) {
  for (const auto list : kListsOfLoops) {
    for (Loop& loop : job.*list) {
      loop.steady = loop.steady.shifted(shifts[loop.process]);
      for (Step& step : loop.steps) step.span = step.span.shifted(shifts[loop.process]);
    }
  }
  for (SlowStep& step : job.slow) step.span = step.span.shifted(shifts[step.process]);
  combine_loops(job);
}

// When one rank is held up, the others wait in a collective, and that step is slow on all. The one
// whose GPU was idle for longest shows why.
void keep_slowest(std::vector<SlowStep>& slow) {
  std::ranges::stable_sort(slow, {}, [](const SlowStep& step) {
    return std::pair(step.number, step.more_busy - step.excess);
  });
  const auto is_same = [](const SlowStep& one, const SlowStep& other) {
    return one.number == other.number;
  };
  slow.erase(std::unique(slow.begin(), slow.end(), is_same), slow.end());
  std::ranges::stable_sort(slow, std::greater(), &SlowStep::excess);
  slow.resize(std::min(slow.size(), kMostSlowSteps));
}

}  // namespace gprof::analyzer
