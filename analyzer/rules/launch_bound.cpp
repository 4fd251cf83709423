// launch-bound: kernels end faster than the host can launch them.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/rules.h"
#include "analyzer/text/name_parts.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr Time kTinyWork = 25'000;
constexpr std::uint64_t kLeastLaunchesInAStretch = 20;

// Tiny pieces of work on one GPU, each soon after the last.
struct LaunchRun {
  std::uint64_t launches = 0;
  Time running = 0;
  Time idle = 0;  // before those launches
  Index first = kNone;
  LineTally lines;
};

constexpr Advice kFewerLaunchesAdvice = {
    .cuda =
        "Launching takes longer than the work, so faster kernels won't help. Give each "
        "launch more work, fuse kernels, or capture the loop in a CUDA graph.",
    .pytorch =
        "Launching takes longer than the work, so faster kernels won't help. Use larger batches, "
        "torch.compile(mode=\"reduce-overhead\"), or torch.cuda.graph; for an optimizer, "
        "fused=True.",
    .jax =
        "Launching takes longer than the work, so faster kernels won't help. Put the whole step "
        "under one jax.jit, and a loop of steps in jax.lax.scan.",
    .cupy =
        "Launching takes longer than the work, so faster kernels won't help. Work on larger "
        "arrays, join operations with cupy.fuse, or capture the stream in a graph.",
    .numba =
        "Launching takes longer than the work, so faster kernels won't help. Give each launch "
        "more work, as by moving the loop into the kernel."};

constexpr std::string_view kForRecurrentLayers =
    "A recurrent layer launches kernels for each element of its sequence, and torch.compile leaves "
    "it as it is. Capture the step with torch.cuda.graph, or use larger batches.";

std::string advice_on_launches(const RunFacts& run, Index stack) {
  const Index operation = run.frames.operation(stack);
  if (operation != kNone && has_any(run.trace.texts[run.trace.frames[operation].function],
                                    {"aten::lstm", "aten::gru", "aten::rnn_", "CudnnRnn"})) {
    return std::string(kForRecurrentLayers);
  }
  return kFewerLaunchesAdvice.in(run.frames.framework(stack));
}

// A graph of a whole step also saves the longer gaps, in which Python gets to its next operator.
Time idle_while_issuing(const RunFacts& run) {
  Time idle = 0;
  for (const Loop& loop : run.steps.loops) {
    for_each_gap_of(run.trace, run.idle, loop, [&](std::span<const IdleSlice> gap) {
      if (run.owners.owns_gap(gap.front().next)) return;
      for (const IdleSlice& slice : gap) {
        if (slice.cause == IdleCause::kHostCode || slice.cause == IdleCause::kLaunchCall)
          idle += slice.span.duration();
      }
    });
  }
  return idle;
}

std::optional<Finding> find_launch_bound(const RunFacts& run) {
  LaunchRun all;
  LaunchRun worst;
  std::uint64_t stretches = 0;
  const auto close = [&](LaunchRun& stretch) {
    if (stretch.launches >= kLeastLaunchesInAStretch && stretch.idle >= stretch.running / 2) {
      ++stretches;
      all.launches += stretch.launches;
      all.running += stretch.running;
      all.idle += stretch.idle;
      all.lines.add(stretch.lines);
      if (stretch.idle > worst.idle) worst = {.idle = stretch.idle, .first = stretch.first};
    }
    if (stretch.launches > 0) stretch = {};
  };
  std::vector<LaunchRun> open(run.trace.gpus.size());
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    LaunchRun& stretch = open[run.trace.context_of(op).gpu];
    if (op.span.duration() > kTinyWork || gap > kLongestIssueGap || !run.is_judged(op))
      return close(stretch);
    // The other gaps have rules of their own, and a graph is already the cure.
    if (!gap || op.kind != OpKind::kKernel || op.graph_node != kNone ||
        run.prelude_of(op) != Prelude::kPlain || run.owners.owns_gap(row)) {
      return;
    }
    if (stretch.launches++ == 0) stretch.first = row;
    stretch.running += op.span.duration();
    stretch.idle += *gap;
    if (!run.trace.stacks.empty()) stretch.lines.add(run.trace.stack_of(op), *gap);
  });
  for (LaunchRun& stretch : open) close(stretch);
  const std::optional<Severity> severity = run.severity_of(all.idle);
  if (!severity) return std::nullopt;

  const auto each = [&](Time total) {
    return format_duration(total / static_cast<Time>(all.launches));
  };
  Finding finding{
      .severity = *severity,
      .ratio = static_cast<double>(all.running + all.idle) /
               static_cast<double>(std::max<Time>(1, all.running)),
      .title = fmt::format("launch-bound, {} kernels of {} with {} between them",
                           format_count(all.launches), each(all.running), each(all.idle)),
      .message = fmt::format("In {} of tiny kernels, {} launches ran for {} in all, and the GPU "
                             "waited {} for the next "
                             "to arrive. Tracing itself adds a microsecond or two to each launch.",
                             counted(stretches, "stretch", "stretches"), format_count(all.launches),
                             format_duration(all.running), format_duration(all.idle)),
      .advice = advice_on_launches(run, all.lines.main_stack(run.frames)),
      .example = run.trace.place_of(worst.first),
      .time_at_stake = all.idle,
      .may_rise = run.may_rise(all.idle)};
  if (severity == Severity::kWarning && run.frames.framework(kNone) != Framework::kCuda) {
    if (const Time idle = idle_while_issuing(run); idle > all.idle) {
      finding.time_at_stake = idle;
      finding.message += " The steps' other gaps between launches are at stake too.";
    }
  }
  all.lines.blame_caller(run.trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kLaunchBoundRule = {.id = "launch-bound",
                                      .judge_run = find_launch_bound,
                                      .needs = {&Coverage::calls, &Coverage::kernels}};

}  // namespace gprof::analyzer
