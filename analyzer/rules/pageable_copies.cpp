// pageable-copies: large copies go through the driver's staging buffer, again and again.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyzer/rules/pinned_rate.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastPageableRounds = 3;
constexpr Time kNotableSetUp = 250'000'000;
constexpr std::uint64_t kCopyAtFullRate = 1 << 20;

constexpr Advice kPinningAdvice = {
    .cuda =
        "The driver stages such a copy through a buffer of its own. Allocate host buffers "
        "that you copy repeatedly with cudaMallocHost, once, and reuse them.",
    .python =
        "The driver stages such a copy through a buffer of its own. Allocate pinned host buffers, "
        "once, and reuse them.",
    .pytorch =
        "Pin the host's tensor: pin_memory=True in the DataLoader, or .pin_memory() once for one "
        "that you reuse. Only then does non_blocking=True let the host go on.",
    .jax =
        "Keep data that you reuse on the device, with one jax.device_put(), and put the next "
        "batch there while this one computes.",
    .cupy =
        "Make host arrays that you copy repeatedly with cupyx.empty_pinned(), once, and reuse "
        "them.",
    .numba =
        "Keep data on the GPU with cuda.to_device(), and make host arrays that you copy "
        "repeatedly with cuda.pinned_array()."};

struct CopySum {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Time time = 0;

  void add(const Transfer& copy, Time cost) {
    ++count;
    add_capped(bytes, copy.bytes);
    add_capped(time, cost);
  }

  void add(const CopySum& more) {
    count += more.count;
    add_capped(bytes, more.bytes);
    add_capped(time, more.time);
  }

  [[nodiscard]] Time saved_at(double rate) const {
    return time -
           rounded_time(std::min(static_cast<double>(time), static_cast<double>(bytes) / rate));
  }
};

// Each GPU has a link of its own.
struct GpuCopies {
  CopySum all;
  CopySum looping;
  double best_pinned_rate = 0;
};

// The call stages the data before the GPU's part of an upload, and after that of a download.
Time cost_with_staging(const Trace& trace, const GpuOp& op, std::optional<Time> gap) {
  if (op.call == kNone || op.graph_node != kNone || !trace.calls[op.call].span.valid())
    return op.span.duration();
  const ApiCall& call = trace.calls[op.call];
  const Time before = std::clamp<Time>(op.span.start - call.span.start, 0, gap.value_or(0));
  const Time after =
      call.span.end > op.span.end ? trace.own_time({op.span.end, call.span.end}, call.thread) : 0;
  return before + op.span.duration() + after;
}

// What holds up a few steps, as a checkpoint does, is a slow step and no loop of copies.
std::set<Index> copies_of_slow_steps(const RunFacts& run) {
  std::set<Index> ops;
  for (const Hold& hold : run.owners.holds) ops.insert(hold.copies.begin(), hold.copies.end());
  return ops;
}

bool is_pageable(const Transfer& copy) {
  return copy.source == format::MemoryKind::kPageable ||
         copy.destination == format::MemoryKind::kPageable;
}

std::optional<Finding> find_pageable_copies(const RunFacts& run) {
  const Trace& trace = run.trace;
  if (std::ranges::none_of(trace.transfers, [](const Transfer& copy) {
        return copy.bytes > kSmallCopyBytes && is_pageable(copy);
      }))
    return std::nullopt;
  std::map<Index, GpuCopies> gpus;
  const std::set<Index> occasional = copies_of_slow_steps(run);
  LineTally lines;
  LineTally looping_lines;
  bool has_loop = false;
  Time checking = 0;  // of the copies in loops
  Index example = kNone;
  struct Rounds {
    bool copied = false;             // since its last kernel
    const Transfer* last = nullptr;  // its last pageable copy, if no kernel ran since
    std::uint64_t reversals = 0;     // in a row: the same size, the other way
    std::uint64_t count = 0;
  };
  std::vector<Rounds> rounds(trace.processes.size());
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    const Index process = trace.context_of(op).process;
    Rounds& own = rounds[process];
    if (op.kind == OpKind::kKernel) own = {.count = own.count + (own.copied ? 1 : 0)};
    const Transfer* copy = host_copy_of(trace, op);
    if (copy == nullptr || op.span.duration() == 0 || copy->bytes <= kSmallCopyBytes) return;
    GpuCopies& gpu = gpus[trace.context_of(op).gpu];
    if (!is_pageable(*copy)) {
      const bool pinned = copy->source == format::MemoryKind::kPinned ||
                          copy->destination == format::MemoryKind::kPinned;
      if (pinned && copy->bytes >= kCopyAtFullRate) {
        gpu.best_pinned_rate =
            std::max(gpu.best_pinned_rate, 1.0 * copy->bytes / op.span.duration());
      }
      return;
    }
    const Index stack = trace.stack_of(op);
    if (occasional.contains(row) || run.frames.activity(stack) == IdleCause::kFile) return;
    const Time cost = cost_with_staging(trace, op, gap);
    lines.add(stack, cost);
    gpu.all.add(*copy, cost);
    if (example == kNone) example = row;
    // Copies that go down and up again are a loop too, with no kernel in it.
    const Transfer* last = std::exchange(own.last, copy);
    const bool reversed = last != nullptr && last->bytes == copy->bytes && last->kind != copy->kind;
    own.reversals = reversed ? own.reversals + 1 : 0;
    const bool shuttles = own.reversals >= 2;
    if (shuttles && own.reversals % 2 == 0) ++own.count;
    if (!shuttles && !run.in_loop(process, op.span.start)) return;
    if (!std::exchange(has_loop, true)) example = row;
    gpu.looping.add(*copy, cost);
    looping_lines.add(stack, cost);
    if (run.in_check(process, op.span.start)) add_capped(checking, cost);
    own.copied = true;
  });

  CopySum all;
  CopySum looping;
  Time stake = 0;
  Time stake_in_loops = 0;
  std::pair<Time, std::string> largest;  // the stake on one GPU, and its pinned rate
  for (const auto& [index, gpu] : gpus) {
    if (gpu.all.count == 0) continue;
    const std::optional<PinnedRate> pinned = pinned_rate(
        trace.gpus[index].info, gpu.best_pinned_rate, 1.0 * gpu.all.bytes / gpu.all.time);
    if (!pinned) continue;
    all.add(gpu.all);
    looping.add(gpu.looping);
    add_capped(stake, gpu.all.saved_at(pinned->rate));
    add_capped(stake_in_loops, gpu.looping.saved_at(pinned->rate));
    largest = std::max(largest, {gpu.all.saved_at(pinned->rate), pinned->sentence});
  }
  if (all.count == 0) return std::nullopt;

  // Pinning costs about as much as one copy, so it pays only where a buffer is copied again.
  const bool repeats = std::ranges::max(rounds, {}, &Rounds::count).count >= kLeastPageableRounds;
  std::optional<Severity> severity = repeats ? run.severity_of(stake_in_loops) : std::nullopt;
  if (severity) lines = looping_lines;
  if (severity && !run.loops.empty()) std::tie(all, stake) = std::pair(looping, stake_in_loops);
  if (!severity && run.steps.is_most_of_run) return std::nullopt;
  if (!severity && (stake < kNotableSetUp || !run.severity_of(stake))) return std::nullopt;

  const std::string achieved = *format_bandwidth(all.bytes, all.time);
  const bool is_check = checking > looping.time / 2;
  Finding finding{
      .severity = severity && !is_check ? *severity : Severity::kNote,
      .ratio =
          static_cast<double>(all.time) / static_cast<double>(std::max<Time>(1, all.time - stake)),
      .title = fmt::format("{} of pageable memory, at {}", counted(all.count, "copy", "copies"),
                           achieved),
      .message = fmt::format(
          "{} moved {} of pageable host memory in {} ({}); {} of them were in a loop. {}",
          counted(all.count, "copy", "copies"), format_bytes(all.bytes), format_duration(all.time),
          achieved, looping.count == all.count ? "all" : format_count(looping.count),
          largest.second),
      .advice = kPinningAdvice.in(run.frames.framework(lines.main_stack(run.frames))),
      .example = run.trace.place_of(example),
      .time_at_stake = stake,
      .may_rise = severity && !is_check && run.may_rise(stake_in_loops)};
  if (is_check) {
    finding.advice =
        "They are outside the work that repeats most. If they only check its results, ignore "
        "this. " +
        finding.advice;
  }
  lines.blame(trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kPageableCopiesRule = {
    .id = "pageable-copies", .judge_run = find_pageable_copies, .needs = {&Coverage::copies}};

}  // namespace gprof::analyzer
