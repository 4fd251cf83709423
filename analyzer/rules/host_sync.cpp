// host-sync: a line of Python waits for the GPU, which then runs dry while the host catches up.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "collector/format/user_code.h"

namespace gprof::analyzer {
namespace {

constexpr Advice kOnceAStep = {
    .python = "Keep the value on the GPU, and read it only every so many steps, or a step late.",
    .pytorch =
        "Keep the value on the GPU, and call .item(), .cpu() or synchronize() only every so many "
        "steps; or copy with non_blocking=True and use it a step late. For an `if`, use "
        "torch.where.",
    .jax =
        "Keep the array on the device, and call float(), np.asarray() or block_until_ready() only "
        "every so many steps. For an `if`, use jnp.where.",
    .cupy =
        "Keep the array on the GPU, and call .get(), float() or synchronize() only every so many "
        "steps. For an `if`, use cupy.where.",
    .numba =
        "Pass device arrays from cuda.to_device(), and call copy_to_host() or synchronize() only "
        "every so many steps."};

constexpr Advice kManyAStep = {.python = "Combine the values on the GPU, and read the result once.",
                               .pytorch =
                                   "Combine the values on the GPU, as with "
                                   "torch.stack(values).sum(), and read the result once.",
                               .numba = kOnceAStep.numba};

constexpr std::string_view kInCompiledCode =
    "This breaks torch.compile's graph too. Use torch.where or torch.cond, or move the test out of "
    "the compiled function; fullgraph=True finds every break.";

constexpr Advice kForUploads = {.python =
                                    "A copy to the GPU from ordinary memory waits too. Copy from "
                                    "pinned memory without waiting, "
                                    "or make the array on the GPU once, before the loop.",
                                .pytorch =
                                    "A copy to the GPU from ordinary memory waits too. Pin the "
                                    "tensor, as with the DataLoader's "
                                    "pin_memory=True, and pass non_blocking=True; or make it on "
                                    "the GPU once, before the loop."};

// Whether the line waits for a copy of its own to the GPU, and so reads no value.
bool waits_for_upload(const RunFacts& run, const Drain& drain) {
  const GpuOp& last = run.trace.ops[drain.example - 1];
  const Transfer* copy = host_copy_of(run.trace, last);
  return copy != nullptr && is_upload(*copy) &&
         run.frames.line(run.trace.stack_of(last)) == run.frames.line(drain.stack);
}

// Where a package other than the framework makes the wait on the line's behalf.
std::string inside_package(const Trace& trace, Index stack) {
  for (; stack != kNone && !trace.frames[stack].is_users; stack = trace.frames[stack].caller) {
    const Frame& frame = trace.frames[stack];
    const std::string_view package = format::package_folder(trace.texts[frame.file]);
    if (frame.kind == format::FrameKind::kPython && !package.empty() &&
        !package.ends_with("/torch"))
      return fmt::format(" The wait itself is at {}.", place_in_words(place_of(trace, frame)));
  }
  return {};
}

std::string title_of(const RunFacts& run, const Drain& drain, std::uint64_t per_step, Time stake) {
  if (drain.loop == nullptr)
    return fmt::format("{} waits leave the GPU idle", format_count(drain.waits));
  const std::string cost = run.cost_in(*drain.loop, stake);
  if (per_step <= 1) return "this wait leaves the GPU idle, " + cost;
  return fmt::format("{} waits a step leave the GPU idle, {}", format_count(per_step), cost);
}

std::vector<Finding> find_host_sync(const RunFacts& run) {
  const Trace& trace = run.trace;
  std::vector<Finding> findings;
  for (const Drain& drain : run.owners.drains) {
    const Loop* loop = drain.loop;
    const Time stake = drain.idle + drain.shared;
    const Time work = loop != nullptr ? run.usual_time(*loop) : drain.waited;
    if (!run.severity_beside(work, stake)) continue;
    const std::uint64_t per_step =
        loop == nullptr ? 0 : drain.waits / std::max<std::uint64_t>(loop->count, 1);
    const bool is_compiled = run.frames.compiled_at(drain.stack) != kNone &&
                             run.frames.compiled_at(drain.stack) != run.frames.line(drain.stack);
    Finding& finding = findings.emplace_back(Finding{
        // What it shares with slow host code has a warning of its own.
        .severity = run.severity_beside(work, drain.idle).value_or(Severity::kNote),
        .title = title_of(run, drain, per_step, stake),
        .message = fmt::format(
            "In {} this line waited {} until the GPU had nothing queued, for {} in all. The loss "
            "comes after that: the GPU was idle for {} while the host caught up.{}",
            loop != nullptr ? counted(loop->count, "steady step") : "this run",
            counted(drain.waits, "time"), format_duration(drain.waited), format_duration(stake),
            inside_package(trace, drain.stack)),
        .advice =
            is_compiled
                ? std::string(kInCompiledCode)
                : (per_step > 2 ? kManyAStep : kOnceAStep).in(run.frames.framework(drain.stack)),
        .example = trace.place_of(drain.example),
        .time_at_stake = stake,
        .may_rise = run.may_rise(drain.idle, loop)});
    if (!is_compiled && waits_for_upload(run, drain))
      finding.advice = kForUploads.in(run.frames.framework(drain.stack));
    if (is_compiled) finding.title = "a graph break: " + finding.title;
    if (drain.shared > stake / 10) {
      finding.message +=
          fmt::format(" Of that, {} is slow host code that the GPU's work would otherwise hide.",
                      format_duration(drain.shared));
    }
    LineTally line;
    line.add(drain.stack, stake);
    line.blame(trace, run.frames, finding);
  }
  return findings;
}

}  // namespace

extern const Rule kHostSyncRule = {
    .id = "host-sync", .judge_host = find_host_sync, .needs = {&Coverage::calls}};

}  // namespace gprof::analyzer
