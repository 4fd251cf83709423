#include "analyzer/compare/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/present/wording.h"
#include "analyzer/rules/old_counters.h"
#include "analyzer/stats/sweep.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::compare {
namespace {

// How far the middle eight tenths of a uniform shape's durations may spread.
constexpr double kUniformShare = 0.25;
constexpr double kUniformSlack = 2000;

std::string model_of(const format::DeviceInfo& device) {
  if (device.name.empty()) return "an unknown GPU";
  if (device.sm_count == 0) return safe_text(device.name);
  // A MIG slice can have its card's name.
  return fmt::format("{} with {} SMs", safe_text(device.name), device.sm_count);
}

void describe_run(const Trace& trace, const Analysis& analysis, Snapshot& run) {
  for (const Launcher& launcher : trace.launchers) {
    const std::vector<std::string>& command = launcher.info.command;
    if (&launcher == &trace.launchers.front() && !command.empty()) {
      run.program = command.front().substr(command.front().rfind('/') + 1);
      run.arguments.assign(command.begin() + 1, command.end());
    }
    run.modes.insert(safe_text(launcher.info.mode));
    if (!launcher.end) continue;
    run.endings.insert(launcher.end->signal != 0
                           ? fmt::format("signal {}", launcher.end->signal)
                           : fmt::format("exit status {}", launcher.end->exit_code));
  }
  run.losses = trace.losses;
  if (!trace.faults.empty()) run.fault = safe_text(analysis.notices.front().message);
  run.alerts = alerts(trace, analysis);
  for (const Context& context : trace.contexts) {
    const format::DeviceInfo& device = trace.gpus[context.gpu].info;
    run.gpu_models.insert(model_of(device));
    run.gpu_names.insert(device.name);
    run.gpu_uuids.insert(device.uuid);
    run.architectures.insert(device.compute_major * 10 + device.compute_minor);
    run.drivers.insert(device.driver_version);
  }
  run.coverage = trace.coverage;
  run.untimed = trace.is_untimed();
  if (trace.has_whole_run()) run.run_time = analysis.times.run;
  if (analysis.activity.lists_copies) run.copies = run.copy_bytes = 0;
  for (const Total& kind : analysis.activity.copies) {
    if (run.copies) add_capped(*run.copies, kind.count);
    if (!kind.amount_known) run.copy_bytes.reset();
    if (run.copy_bytes) add_capped(*run.copy_bytes, kind.amount);
  }
  run.copy_time = analysis.activity.copy_time();
  for (const GpuUse& gpu : analysis.times.gpus) {
    run.peak_memory_bytes = std::max(run.peak_memory_bytes, gpu.peak_memory_bytes);
    if (const std::optional<double>& clock = gpu.condition.sm_clock_mhz; clock > 0)
      run.sm_clock_mhz = std::min(run.sm_clock_mhz.value_or(*clock), *clock);
  }
}

// For each process, when the driver was serving page faults of its kernels.
std::vector<SpanSet> fault_times(const Trace& trace) {
  std::vector<std::vector<Span>> spans(trace.processes.size());
  for (const UnifiedMemoryEvent& event : trace.unified_memory) {
    if (event.kind == format::UnifiedMemoryKind::kGpuFault)
      spans[event.process].push_back(event.span);
  }
  std::vector<SpanSet> faults;
  faults.reserve(spans.size());
  for (std::vector<Span>& own : spans) faults.emplace_back(std::move(own));
  return faults;
}

// Every launch's duration, and the numbers of those that were counted.
class LaunchLog {
 public:
  LaunchLog(const Trace& trace, const Analysis& analysis)
      : by_shape_(trace.shapes.size()),
        is_judged_(trace.shapes.size()),
        trials_(trace.shapes.size()),
        faulting_(trace.shapes.size()),
        estimates_(trace.shapes.size()),
        classes_(trace.configs.size()) {
    for (const SourceSample& sample : trace.source_samples) {
      numbers_[{sample.launch.config, sample.launch.start}];
    }
    for (const KernelStats& kernel : analysis.kernels) {
      for (const ShapeStats& shape : kernel.shapes)
        is_judged_[shape.shape] = shape.judged.launches > 0;
    }
  }

  void add(const Trace& group, const Steps& steps, const Renumbering& places, Time shift) {
    const std::vector<SpanSet> faults = fault_times(group);
    for (const GpuOp& op : group.ops) {
      if (op.kind != OpKind::kKernel) continue;
      const LaunchConfig& own = group.configs[op.detail];
      const Index config = places.first_config + op.detail;
      const Index shape = places.shapes[own.shape];
      const Index process = places.first_process + own.process;
      const SetApart apart = steps.set_apart(group, op);
      if (apart == SetApart::kAutotuning) {
        ++trials_[shape];
        continue;
      }
      // How many steps it takes to warm up varies, so those launches count, at the median.
      const bool is_typical = apart == SetApart::kNo || !is_judged_[shape];
      std::vector<Time>& durations = by_shape_[shape][process];
      const auto counted = numbers_.find({config, op.span.start + shift});
      if (counted != numbers_.end() && op.span.valid()) {
        counted->second = LaunchNumber(process, durations.size());
      }
      if (is_timed(op)) add_capped(faulting_[shape], faults[own.process].overlap(op.span));
      Class& launched = classes_[config];
      if (!launched.first) launched.first = LaunchNumber(process, durations.size());
      if (op.span.valid() && is_typical) add_capped(launched.time, op.span.duration());
      const Time work = is_timed(op) && is_typical ? group.work_of(op).duration() : kNoTime;
      if (op.estimated && work != kNoTime) estimates_[shape].add(work);
      durations.push_back(op.estimated ? kNoTime : work);
    }
  }

  [[nodiscard]] std::optional<LaunchNumber> number_of(const MeasuredLaunch& launch) const {
    return numbers_.at({launch.config, launch.start});
  }

  [[nodiscard]] std::optional<LaunchNumber> class_of(const MeasuredLaunch& launch,
                                                     std::optional<Time> spoken_for) const {
    const Class& launched = classes_[launch.config];
    return launch.replay && spoken_for > launched.time / 2 ? launched.first : std::nullopt;
  }

  [[nodiscard]] Time faulting(Index shape) const { return faulting_[shape]; }

  [[nodiscard]] Tally estimates(Index shape) const { return estimates_[shape]; }

  [[nodiscard]] std::uint64_t trials(Index shape) const { return trials_[shape]; }

  std::vector<Time> take_durations(Index shape) {
    std::vector<Time> all;
    for (const auto& [process, own] : std::exchange(by_shape_[shape], {})) {
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

 private:
  struct Class {
    std::optional<LaunchNumber> first;
    Time time = 0;
  };

  std::vector<std::map<Index, std::vector<Time>>> by_shape_;  // and by process
  std::vector<bool> is_judged_;                               // these four are by shape
  std::vector<std::uint64_t> trials_;
  std::vector<Time> faulting_;
  std::vector<Tally> estimates_;
  std::vector<Class> classes_;  // by config
  std::map<std::pair<Index, Time>, std::optional<LaunchNumber>> numbers_;
};

void describe_spread(ShapeSnapshot& shape) {
  std::vector<Time> timed = shape.durations;
  std::erase(timed, kNoTime);
  shape.timed_launches = timed.size();
  shape.median = median_of(timed);
  shape.uniform = shape.durations.size() == 1;
  if (!shape.median) return;
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(timed, timed.begin() + static_cast<std::ptrdiff_t>(rank));
    return timed[rank];
  };
  // The square root of n ranks each way hold the true median 95% of the time, whatever the
  // distribution. One slow launch, such as a cold first one, is kept from setting a bound.
  const std::size_t count = timed.size();
  const std::size_t last = count < 4 ? count - 1 : count - 2;
  const auto reach = static_cast<std::size_t>(std::sqrt(static_cast<double>(count)));
  const std::size_t lower_middle = (count - 1) / 2;
  shape.median_low = ranked(lower_middle - std::min(lower_middle, reach));
  shape.median_high = ranked(std::min(last, count / 2 + reach));
  const Time spread = ranked(std::min(last, count - 1 - count / 10)) - ranked(count / 10);
  shape.uniform = static_cast<double>(spread) <=
                  kUniformShare * static_cast<double>(*shape.median) + kUniformSlack;
}

// A collective runs until its last rank has come, so what exceeds its median is waiting.
void sum_launches(const Kernel& kernel, ShapeSnapshot& shape) {
  if (!shape.median) return;
  const auto median = static_cast<double>(*shape.median);
  const bool is_collective = collective_in(kernel.name).has_value();
  shape.total =
      median * static_cast<double>(shape.launches - shape.timed_launches - shape.estimates.count) +
      static_cast<double>(shape.estimates.total.value_or(0));
  for (const Time duration : shape.durations) {
    if (duration == kNoTime) continue;
    shape.total += static_cast<double>(duration);
    if (is_collective && !shape.median_is_mean) {
      shape.awaiting_peers += std::max(static_cast<double>(duration) - median, 0.0);
    }
  }
}

bool is_async_copy(const format::InstructionRecord& instruction) {
  return instruction.sectors > 0 && instruction.wavefronts > 0;
}

CountedLaunch snapshot_of(const SourceSample& sample, std::optional<Time> spoken_for,
                          const LaunchLog& log) {
  CountedLaunch launch{log.number_of(sample.launch), total_counts(sample), sample.launches,
                       sample.counted_blocks, log.class_of(sample.launch, spoken_for)};
  launch.by_patches = sample.is_memory_only() || sample.launch.method == format::kMethodPatched;
  for (const format::InstructionRecord& instruction : sample.instructions) {
    if (!is_async_copy(instruction))
      launch.plain_shared.add(traffic_of(instruction, Access::kShared));
  }
  return launch;
}

bool is_at_async_copy(const Trace& trace, const KernelStats& kernel, const Finding& finding) {
  const auto is_there = [&](const format::InstructionRecord& instruction) {
    return instruction.function == finding.location.function &&
           instruction.offset == finding.location.offset && is_async_copy(instruction);
  };
  for (const ShapeStats& shape : kernel.shapes) {
    if (shape.shape != finding.shape) continue;
    for (const WeightedSample& weighted : shape.source_samples) {
      if (std::ranges::any_of(trace.source_samples[weighted.sample].instructions, is_there))
        return true;
    }
  }
  return false;
}

ShapeSnapshot snapshot_of(const Trace& trace, const ShapeStats& stats, LaunchLog& log) {
  const Shape& launched = trace.shapes[stats.shape];
  ShapeSnapshot shape{
      .dimensions = describe_shape(launched),
      .has_dimensions = launched.grid[0] != 0 && launched.block[0] != 0,
      .dynamic_shared_bytes = launched.dynamic_shared_bytes,
      .gpu_model = model_of(trace.gpus[trace.configs[stats.configs.front()].gpu].info),
      .durations = log.take_durations(stats.shape),
      .launches = stats.timing.launches - log.trials(stats.shape),
      .is_set_apart = stats.judged.launches == 0,
      .estimates = log.estimates(stats.shape),
      .resources = stats.known_resources};
  describe_spread(shape);
  if (const Timing& timing = stats.timing;
      timing.total && timing.timed_launches > 0 && !timing.median) {
    shape.median_is_mean = true;
    shape.timed_launches = timing.timed_launches;
    shape.median = shape.median_low = shape.median_high =
        *timing.total / static_cast<Time>(timing.timed_launches);
  }
  sum_launches(trace.kernels[launched.kernel], shape);
  shape.faulting = static_cast<double>(log.faulting(stats.shape));
  for (const auto& [name, value] : stats.metrics) {
    if (!trace.coverage.measurements && value) shape.old_counters.insert(name);
  }
  if (!trace.coverage.measurements) {
    shape.old_counters_waste = {old_counters_waste(stats, Access::kLoad),
                                old_counters_waste(stats, Access::kStore)};
  }
  if (stats.occupancy) shape.occupancy = stats.occupancy->share;
  for (const WeightedSample& weighted : stats.source_samples) {
    if (weighted.time == 0 && !shape.counted.empty()) continue;  // it speaks only for a warm-up
    shape.counted.push_back(snapshot_of(trace.source_samples[weighted.sample], weighted.time, log));
  }
  return shape;
}

FindingSnapshot snapshot_of(const Trace& trace, const Finding& finding) {
  FindingSnapshot copy{.rule = std::string(finding.rule),
                       .severity = finding.severity,
                       .scope = finding.scope,
                       .line = finding.location.line,
                       .ratio = finding.ratio,
                       .place = place_of(trace, finding),
                       .quote = lone_quote_of(trace, finding),
                       .title = finding.title};
  if (finding.access) copy.variant = name_of(*finding.access);
  if (finding.gather) copy.variant += " gather";
  if (finding.location.source != kNone) copy.file = trace.sources[finding.location.source].path;
  return copy;
}

// Where the steady steps begin, unless anything before them is judged.
std::optional<Time> end_of_set_up(const Trace& group, const Steps& steps) {
  if (group.ops.empty()) return 0;
  if (steps.loops.empty()) return std::nullopt;
  const Time from = std::ranges::min_element(steps.loops, {}, [](const Loop& loop) {
                      return loop.steady.start;
                    })->steady.start;
  Time judged = 0;
  for (const GpuOp& op : group.ops) {
    if (op.span.start >= from) break;
    if (steps.set_apart(group, op) == SetApart::kNo) add_capped(judged, op.span.duration());
  }
  constexpr Time kNegligiblePart = 50;  // as where another stream has run a little ahead
  return judged <= steps.busy / kNegligiblePart ? std::optional(from) : std::nullopt;
}

// The step nearest the median. The last is not, as it lacks the gap that would have followed it.
Span typical_step_of(const Loop& loop) {
  const auto steady = loop.steps.begin() + static_cast<std::ptrdiff_t>(loop.warm_up_count);
  return std::ranges::min_element(
             steady, loop.steps.end() - 1, {},
             [&](const Step& step) { return std::abs(step.own - loop.median); })
      ->span;
}

Snapshot snapshot_of(std::string path, const Trace& trace, const Analysis& analysis,
                     const std::function<void(const GroupVisitor&)>& for_each) {
  Snapshot run{.path = std::move(path)};
  describe_run(trace, analysis, run);

  LaunchLog log(trace, analysis);
  RunLoad load(trace, analysis);
  RunLoad steady_load(trace, analysis);
  RunLoad step_load(trace, analysis);
  if (leads_with_steps(analysis)) run.steps = analysis.steps;
  bool has_steady_load = run.steps && run.steps->launches > 1;
  for_each([&](const Trace& group, const Renumbering& places, Time shift) {
    const Steps steps = find_steps(group, observed_time(group));
    run.sets_launches_apart |= !steps.apart_ops.empty();
    log.add(group, steps, places, shift);
    load.add(group, places, shift);
    const std::optional<Time> from = end_of_set_up(group, steps);
    has_steady_load = has_steady_load && from;
    if (!has_steady_load || steps.loops.empty()) return;
    steady_load.add(group, places, shift, {*from, kWholeRun.end});
    step_load.add(group, places, shift, typical_step_of(steps.loops.front()));
  });
  const std::optional<WorkSpan> steady_span = steady_load.work_span();
  const std::optional<WorkSpan> step_span = step_load.work_span();
  if (has_steady_load && steady_span && step_span)
    run.steady = {{steady_load.copies(), *steady_span}, {step_load.copies(), *step_span}};
  run.copy_loads = load.copies();
  run.launch_call = load.typical_launch_call();
  run.launch_calls_excess = load.launch_calls_excess();
  run.span = load.work_span();

  std::vector<Index> kernel_positions(trace.kernels.size(), kNone);
  std::vector<Index> shape_positions(trace.shapes.size(), kNone);
  for (const KernelStats& stats : analysis.kernels) {
    kernel_positions[stats.kernel] = static_cast<Index>(run.kernels.size());
    KernelSnapshot kernel{stats.kernel, trace.kernels[stats.kernel], stats.timing};
    kernel.was_tuned = std::ranges::any_of(
        stats.shapes, [&](const ShapeStats& shape) { return log.trials(shape.shape) > 0; });
    if (stats.judged.median) {
      kernel.timing.median = stats.judged.median;
      kernel.timing.work_median = stats.judged.work_median;
    }
    for (const ShapeStats& shape : stats.shapes) {
      shape_positions[shape.shape] = static_cast<Index>(kernel.shapes.size());
      kernel.shapes.push_back(snapshot_of(trace, shape, log));
      kernel.shapes.back().concurrent = static_cast<double>(analysis.times.concurrent[shape.shape]);
    }
    run.kernels.push_back(std::move(kernel));
  }
  for (const NotMeasured& entry : analysis.not_measured) {
    if (entry.what != Missing::kSource) continue;
    KernelSnapshot& kernel = run.kernels[kernel_positions[trace.shapes[entry.shape].kernel]];
    kernel.shapes[shape_positions[entry.shape]].why_not_counted = safe_text(entry.reason);
  }
  for (const Finding& finding : analysis.findings) {
    FindingSnapshot& copy = run.findings.emplace_back(snapshot_of(trace, finding));
    if (finding.kernel != kNone) copy.kernel = kernel_positions[finding.kernel];
    if (finding.shape != kNone) copy.shape = shape_positions[finding.shape];
    copy.at_async_copy = finding.access == Access::kShared &&
                         is_at_async_copy(trace, analysis.kernels[copy.kernel], finding);
  }
  return run;
}

}  // namespace

Snapshot take_snapshot(std::string path, const Job& job, const Progress& progress) {
  return snapshot_of(std::move(path), job.trace, job.analysis,
                     [&](const GroupVisitor& visit) { for_each_group(job, visit, progress); });
}

Snapshot take_snapshot(std::string path, const Trace& trace, const Analysis& analysis) {
  return snapshot_of(std::move(path), trace, analysis, [&](const GroupVisitor& visit) {
    visit(trace, Renumbering::unchanged(trace), 0);
  });
}

}  // namespace gprof::analyzer::compare
