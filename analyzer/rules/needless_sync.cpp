// needless-sync: the host waits for the GPU, only to launch more work straight away.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastNeedlessWaits = 10;

std::optional<Finding> find_needless_sync(const RunFacts& run) {
  if (!run.has_needless_waits()) return std::nullopt;
  std::uint64_t waits = 0;
  Time idle = 0;
  Index example = kNone;
  Index last_call = kNone;
  LineTally lines;
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    // The nodes of a graph share one call.
    if (run.prelude_of(op) != Prelude::kNeedlessWait ||
        std::exchange(last_call, op.call) == op.call) {
      return;
    }
    if (!gap || *gap == 0 || *gap > kLongestIssueGap || !run.is_judged(op) ||
        run.owners.owns_gap(row))
      return;
    if (waits++ == 0) example = row;
    idle += *gap;
    lines.add(run.stack_of_needless_wait(op), *gap);
  });
  const std::optional<Severity> severity = run.severity_of(idle);
  if (waits < kLeastNeedlessWaits || !severity) return std::nullopt;

  // The host reads managed memory with no call that a trace could show.
  const bool managed =
      run.has_call(CallKind::kAllocateManaged) || !run.trace.unified_memory.empty();
  Finding finding{
      .severity = managed ? Severity::kNote : *severity,
      .title = fmt::format("{} waits for the GPU, each followed at once by a launch",
                           format_count(waits)),
      .message = fmt::format(
          "{} times the host waited for the GPU, copied nothing, and launched again at once. Each "
          "time the GPU ran dry, for {} on average.",
          format_count(waits), format_duration(idle / static_cast<Time>(waits))),
      .advice = fmt::format(
          "A stream already runs its work in order. Unless the host reads {} memory there, wait "
          "once after the loop; between streams use cudaStreamWaitEvent.",
          managed ? "managed" : "mapped"),
      .example = run.trace.place_of(example),
      .time_at_stake = idle,
      .may_rise = !managed && run.may_rise(idle)};
  if (run.frames.framework(lines.main_stack(run.frames)) != Framework::kCuda) {
    finding.advice = "The GPU already runs its work in order. Synchronize once, after the loop.";
  }
  lines.blame(run.trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kNeedlessSyncRule = {.id = "needless-sync",
                                       .judge_run = find_needless_sync,
                                       .needs = {&Coverage::calls, &Coverage::kernels}};

}  // namespace gprof::analyzer
