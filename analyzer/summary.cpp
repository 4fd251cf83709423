#include "analyzer/summary.h"

#include <algorithm>

#include "analyzer/rules/find_problems.h"
#include "analyzer/stats/host/line_costs.h"
#include "analyzer/stats/host/memory_holders.h"
#include "analyzer/stats/host/step_causes.h"
#include "analyzer/stats/kinds/kernel_kinds.h"

namespace gprof::analyzer {
namespace {

// Only a launch that was measured in place needs them, as its estimate.
std::vector<std::optional<Time>> medians_for_estimates(const Trace& trace,
                                                       const LaunchTotals& launches) {
  std::vector<std::optional<Time>> medians;
  if (std::ranges::all_of(launches.classes,
                          [](const LaunchClass& one) { return one.instrumented == 0; }))
    return medians;
  for (const Spread& spread : shape_spreads(trace, launches))
    medians.push_back(spread.recorded.median());
  return medians;
}

// For each GPU.
std::vector<SpanSet> steady_times(const Trace& trace, const Steps& steps) {
  std::vector<std::vector<Span>> spans(trace.gpus.size());
  for (const Loop& loop : steps.loops) spans[loop.gpu].push_back(loop.steady);
  return {spans.begin(), spans.end()};
}

void add_conditions(const Trace& trace, const SpanSet& observed, std::vector<SpanSet> judged,
                    Time step, RunTimes& times) {
  const SpanSet unobserved = SpanSet({{0, trace.duration}}).without(observed);
  for (Index gpu = 0; gpu < judged.size(); ++gpu) {
    if (trace.gpus[gpu].states.empty() && trace.gpus[gpu].bursts.empty()) continue;
    if (judged[gpu].spans().empty()) judged[gpu] = SpanSet({times.gpus[gpu].work});
    judged[gpu] = judged[gpu].without(unobserved);
  }
  const std::vector<GpuCondition> conditions = gpu_conditions(trace, judged);
  for (Index gpu = 0; gpu < judged.size(); ++gpu) {
    times.gpus[gpu].condition = conditions[gpu];
    times.gpus[gpu].condition.tensor_share = tensor_share(trace.gpus[gpu], judged[gpu], step);
  }
}

}  // namespace

Summary summarize(const Trace& trace) {
  const SpanSet observed = observed_time(trace);
  Summary summary{.counts = {trace.ops.size(),
                             static_cast<std::uint64_t>(std::ranges::count_if(trace.ops, is_timed)),
                             trace.calls.size(),
                             static_cast<std::uint64_t>(
                                 std::ranges::count_if(trace.overheads, &Overhead::is_pause))},
                  .times = gpu_times(trace, observed),
                  .steps = find_steps(trace, observed),
                  .processes = process_uses(trace),
                  .participants = collective_launches(trace)};
  summary.launches = launch_totals(trace, summary.steps);
  const std::vector<std::optional<Time>> medians = medians_for_estimates(trace, summary.launches);
  summary.activity = activity_totals(trace, observed, medians);
  summary.kinds = kind_totals(trace, summary.steps, medians);
  const FrameFacts frames(trace);
  summary.memory = held_memory(trace, frames, summary.steps);

  const std::vector<SpanSet> steady = steady_times(trace, summary.steps);
  add_conditions(trace, observed, steady, summary.steps.median, summary.times);
  RunTimes own_times = summary.times;
  average_times(trace, own_times);
  const IdleSlices slices = idle_slices(trace, frames, observed);
  if (own_times.has_idle_times) summary.idle = idle_gaps(trace, own_times, slices, steady);
  summary.host = host_lines(trace, frames, slices, steady);
  summary.idle.by_gpu.resize(trace.gpus.size());
  summary.steps.slow = slowest_steps(trace, slices, summary.steps.loops);
  summary.findings = find_run_problems(
      RunFacts(trace, frames, observed, own_times, summary.steps, slices, summary.memory));
  summary.steps.apart_ops = std::vector<SetApart>();
  return summary;
}

}  // namespace gprof::analyzer
