#include "analyzer/analysis.h"

#include <algorithm>
#include <utility>

#include "analyzer/rules/find_problems.h"
#include "analyzer/stats/host/memory_holders.h"
#include "analyzer/stats/kernel_notices.h"
#include "analyzer/stats/ranks/matcher.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

format::Notice why_no_gpu_work(const Trace& trace) {
  const auto with = [](const char* cause) {
    return format::Notice{"no-gpu-work", std::string("No GPU work was recorded") + cause};
  };
  if (trace.chosen) return with(" in the stretch that was chosen.");
  if (trace.complete() && trace.is_untimed()) return with(": the program launched no kernel.");
  if (!trace.complete()) return with(" in what is left of this trace.");
  if (std::ranges::none_of(trace.processes, &Process::has_device)) {
    return {"no-cuda",
            "No GPU work was recorded: the program did not use CUDA, or the collector was not "
            "loaded into it."};
  }
  if (trace.is_watched()) return with(" in the windows that are kept whole.");
  if (std::ranges::any_of(trace.processes,
                          [](const Process& process) { return process.captured.has_value(); })) {
    return with(" while recording was on. Check the delay, duration or capture range.");
  }
  return with(": the program started CUDA, but ran no kernel, copy or memset.");
}

bool are_most_nodes_estimated(const std::vector<KernelStats>& kernels) {
  std::uint64_t in_graphs = 0;
  std::uint64_t estimated = 0;
  for (const KernelStats& kernel : kernels) {
    in_graphs += kernel.timing.graph_launches;
    estimated += kernel.timing.estimated_launches;
  }
  return estimated > in_graphs / 2;
}

// How long a graph's launch takes without the profiler is not measured.
std::optional<format::Notice> cost_of_timing_nodes(const Trace& trace, const Analysis& analysis) {
  constexpr double kLeastShare = 0.03;
  const auto calls = std::ranges::find(analysis.activity.api_calls, "cuGraphLaunch", &Total::name);
  if (!trace.coverage.measurements || analysis.steps.loops.empty() ||
      calls == analysis.activity.api_calls.end() || are_most_nodes_estimated(analysis.kernels)) {
    return std::nullopt;
  }
  const Loop& loop = analysis.steps.loops.front();
  const std::vector<IdleTotal>& causes = analysis.idle.by_gpu[loop.gpu];
  const auto in_launches = std::ranges::find(causes, IdleCause::kGraphTracing, &IdleTotal::cause);
  if (in_launches == causes.end()) return std::nullopt;
  // Without stacks, a cause has the whole of each gap that it fills half of.
  const Time in_calls = calls->total.value_or(0) / std::ssize(analysis.steps.loops);
  const double share = share_of(std::min(in_launches->steady, in_calls), loop.own).value_or(0);
  if (share < kLeastShare) return std::nullopt;
  return format::Notice{
      "graph-tracing",
      "Timing a graph's nodes slows its launches, which leave the GPU idle for up to " +
          format_share(share) +
          " of a step here. Most of that is the profiler's. For a step's true time, use "
          "--whole-graphs."};
}

void add_waiting(const Collectives& collectives, std::vector<ProcessUse>& processes) {
  std::vector<Time> gpus(processes.size());
  for (const Lateness& rank : collectives.ranks) ++gpus[rank.process];
  for (const Lateness& rank : collectives.ranks) {
    if (!rank.is_matched) continue;
    Tally::add_time(processes[rank.process].waiting, rank.waiting / gpus[rank.process]);
    Tally::add_time(processes[rank.process].awaited, std::max<Time>(rank.excess, 0));
  }
}

}  // namespace

Analysis analyze(const Trace& trace) {
  Summary summary = summarize(trace);
  CollectiveMatcher matcher;
  matcher.add(trace, std::exchange(summary.participants, {}), Renumbering::unchanged(trace));
  return analyze(trace, std::move(summary), matcher.finish(trace));
}

Analysis analyze(const Trace& trace, Summary summary, Collectives collectives) {
  Analysis analysis{.counts = summary.counts,
                    .times = std::move(summary.times),
                    .processes = std::move(summary.processes),
                    .kernels = kernel_stats(trace, summary.launches),
                    .activity = std::move(summary.activity),
                    .idle = std::move(summary.idle),
                    .steps = std::move(summary.steps),
                    .host = std::move(summary.host),
                    .memory = std::move(summary.memory),
                    .kinds = std::move(summary.kinds),
                    .collectives = std::move(collectives),
                    .history = history_of(trace)};
  average_times(trace, analysis.times);
  average_gaps(analysis.times, analysis.idle);
  add_waiting(analysis.collectives, analysis.processes);
  analysis.notices = kernel_notices(trace, analysis.kernels);
  analysis.notices.insert(analysis.notices.end(), trace.notices.begin(), trace.notices.end());
  if (const std::optional<MemoryRefusal>& refusal = analysis.memory.refusal) {
    analysis.notices.insert(analysis.notices.begin(),
                            out_of_memory_notice(trace, *refusal, analysis.memory.lines));
  }
  if (analysis.counts.gpu_ops == 0 && analysis.notices.empty())
    analysis.notices.push_back(why_no_gpu_work(trace));
  if (trace.is_untimed() && analysis.counts.gpu_ops > 0) {
    analysis.notices.push_back(
        {"no-times",
         "This run only watched addresses: findings are ranked by waste, and launches and host "
         "code are not judged. Record it anew to get the times too."});
  }
  if (const auto notice = cost_of_timing_nodes(trace, analysis))
    analysis.notices.push_back(*notice);
  if (trace.coverage.kernels) {
    analysis.kernel_time = total_kernel_time(analysis.kernels);
  }

  analysis.shape_medians.resize(trace.shapes.size());
  for (const KernelStats& kernel : analysis.kernels) {
    add_capped(analysis.waiting_time, kernel.timing.waiting);
    for (const ShapeStats& shape : kernel.shapes) {
      analysis.shape_medians[shape.shape] = shape.timing.median;
    }
  }
  analysis.not_measured = not_measured(trace, analysis.kernels);

  // Another rank may have measured what this one could not.
  std::erase_if(analysis.notices, [&](const format::Notice& notice) {
    return notice.code == "counters-busy" &&
           std::ranges::count(analysis.not_measured, notice.code, &NotMeasured::code) == 0;
  });

  analysis.findings = find_problems({trace, analysis.times, analysis.idle, analysis.collectives,
                                     summary.launches.configs, analysis.host},
                                    analysis.kernels, std::move(summary.findings));
  analysis.kernel_flags.resize(trace.kernels.size());
  for (const Finding& finding : analysis.findings) {
    if (finding.scope == Scope::kRun) continue;
    std::optional<Severity>& flag = analysis.kernel_flags[finding.kernel];
    if (!flag) flag = finding.severity;
  }
  return analysis;
}

std::optional<Severity> flag_of(const Trace& trace, const Analysis& analysis, const GpuOp& op) {
  if (op.kind != OpKind::kKernel) return std::nullopt;
  return analysis.kernel_flags[trace.kernel_index_of(op)];
}

std::string why_not_measured(const Analysis& analysis, Index shape, Missing what) {
  for (const NotMeasured& entry : analysis.not_measured) {
    if (entry.shape == shape && entry.what == what) return safe_text(entry.reason);
  }
  return {};
}

}  // namespace gprof::analyzer
