#include "analyzer/job/window_summary.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analyzer/analysis.h"
#include "analyzer/load/labels.h"
#include "analyzer/load/parts/gathering.h"
#include "analyzer/model/stacks.h"

namespace gprof::analyzer {
namespace {

Trace load_part_files(const std::vector<std::filesystem::path>& parts) {
  Gathering gathering;
  for (const std::filesystem::path& path : parts) {
    std::optional<format::File> file;
    format::Damage damage;
    format::open_part(path, file, damage);
    if (!file) throw format::TraceError(damage.files.front());
    format::read_part(*file,
                      [&](format::PartId part, auto&& payload) { gathering.add(part, payload); });
  }
  Trace trace = gathering.assemble({}, [](double) {});
  if (trace.processes.size() != 1 || !trace.processes.front().is_watched)
    throw format::TraceError("these are not the parts of one window");
  add_labels(trace);
  return trace;
}

std::uint64_t stored(Time time) {
  return static_cast<std::uint64_t>(std::max<Time>(time, 0));
}

void keep_costliest(std::vector<format::WindowCost>& costs) {
  const auto time_of = [](const format::WindowCost& one) { return one.gpu_ns + one.idle_ns; };
  std::erase_if(costs, [&](const format::WindowCost& one) { return time_of(one) == 0; });
  std::ranges::stable_sort(costs, std::greater(), time_of);
  costs.resize(std::min(costs.size(), kCostsInASummary));
}

// Lines are given only the gaps between GPU work, and a job that stalls has none on one side.
void add_idle_edges(const Trace& trace, Span work, std::map<HostPlace, LineCosts>& lines) {
  const SpanSet edges = observed_time(trace).without(SpanSet({work}));
  for (const HostSample& sample : trace.samples) {
    const Thread& thread = trace.threads[sample.thread];
    if (thread.child != 0 || thread.id != trace.processes.front().info.pid) continue;
    const Time idle = edges.overlap(sample.span);
    if (const auto place = idle > 0 ? user_place(trace, sample.frame) : std::nullopt)
      add_capped(lines[*place].idle, idle);
  }
}

void add_gpu_state(const RunTimes& times, format::WindowSummary& summary) {
  for (const GpuUse& gpu : times.gpus) {
    if (!gpu.used) continue;
    const GpuCondition& condition = gpu.condition;
    const auto clock = static_cast<std::uint32_t>(std::lround(condition.sm_clock_mhz.value_or(0)));
    if (summary.sm_clock_mhz == 0 || (clock != 0 && clock < summary.sm_clock_mhz))
      summary.sm_clock_mhz = clock;
    summary.power_mw +=
        static_cast<std::uint32_t>(std::min(condition.watts.value_or(0), 1e5) * 1e3);
    summary.memory_bytes = std::max(summary.memory_bytes, condition.memory_bytes.value_or(0));
  }
}

}  // namespace

format::WindowSummary summarize_window(const std::vector<std::filesystem::path>& parts) {
  const Trace trace = load_part_files(parts);
  const Analysis analysis = analyze(trace);
  const Process& process = trace.processes.front();
  format::WindowSummary summary{.rank = process.info.rank,
                                .length_ns = stored(process.captured->total()),
                                .recorded_ns = stored(analysis.times.run),
                                .busy_ns = stored(analysis.times.busy),
                                .kernel_ns = stored(analysis.kernel_time.value_or(0))};
  if (!trace.calls.empty()) summary.correlation = trace.calls.front().correlation;
  const Steps& steps = analysis.steps;
  // A few steps must not speak for a window in which the job mostly stood still.
  if (!steps.loops.empty() && steps.is_most_of_run && steps.own >= analysis.times.run / 2) {
    summary.steps = steps.count;
    summary.step_ns = stored(steps.median);
    summary.step_launches = steps.launches;
    summary.steps_ns = stored(steps.own);
    summary.steps_busy_ns = stored(steps.busy);
  }
  // A line's costs and a kernel's time are sums over the GPUs, and a step is of one.
  const Time gpus = std::max<Time>(analysis.times.used_gpus, 1);
  for (const KernelStats& kernel : analysis.kernels) {
    summary.launches += kernel.timing.launches;
    summary.kernels.push_back({.name = trace.kernels[kernel.kernel].label,
                               .launches = kernel.timing.launches,
                               .gpu_ns = stored(kernel.timing.total.value_or(0) / gpus)});
  }
  std::map<HostPlace, LineCosts> lines;
  for (const HostLine& line : analysis.host.lines) {
    const LineCosts& costs = summary.steps > 0 ? line.steady : line.all;
    lines[line.place] = {
        .launches = costs.launches, .gpu = costs.gpu / gpus, .idle = costs.idle / gpus};
  }
  if (summary.steps == 0) add_idle_edges(trace, analysis.times.work, lines);
  for (const auto& [place, costs] : lines) {
    summary.lines.push_back({place.function, place.file, place.line, costs.launches,
                             stored(costs.gpu), stored(costs.idle)});
  }
  keep_costliest(summary.kernels);
  keep_costliest(summary.lines);
  add_gpu_state(analysis.times, summary);
  return summary;
}

}  // namespace gprof::analyzer
