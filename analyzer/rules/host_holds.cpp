#include "analyzer/rules/host_holds.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "analyzer/rules/run_facts.h"
#include "analyzer/stats/host/gap_examiner.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastRecurrences = 3;
constexpr std::uint64_t kStepsForARecurrence = 4;  // it recurs in one step of so many
constexpr Time kLeastHoldUp = 1'000'000;           // of one step, if it does not
constexpr Time kLeastPartOfAStep = 5;              // and a fifth of the median
// A line that launches work takes some time to get there, which is no fault of its own.
constexpr Time kLongestApproach = 2'000'000;

// The lines that belong to one piece of code.
struct HoldKey {
  Index file = 0;
  Index function = 0;
  std::uint32_t line = 0;  // the last at or before them that leads to a CUDA call
  std::optional<IdleCause> cause;
  bool makes_calls = false;
  bool is_before = false;

  bool operator<(const HoldKey& other) const {
    return std::tie(file, function, line, cause, makes_calls, is_before) <
           std::tie(other.file, other.function, other.line, other.cause, other.makes_calls,
                    other.is_before);
  }
};

// The user's line that the loader or the compiler was called from, else the innermost.
Index stack_to_blame(const FrameFacts& frames, const IdleSlice& slice) {
  if (slice.cause == IdleCause::kCompiling && frames.compiled_at(slice.frame) != kNone)
    return frames.compiled_at(slice.frame);
  const bool is_called =
      slice.cause == IdleCause::kDataLoader || slice.cause == IdleCause::kCompiling;
  const Index caller = is_called ? frames.activity_line(slice.frame) : kNone;
  return caller != kNone ? caller : slice.frame;
}

HoldKey key_of(const RunFacts& run, const IdleSlice& slice, Index line) {
  // The collector runs at whichever line happens to allocate, and any line may lose the GIL.
  if (slice.cause == IdleCause::kGarbageCollection || slice.cause == IdleCause::kGil)
    return {.cause = slice.cause};
  const Frame& frame = run.trace.frames[line];
  HoldKey key{frame.file, frame.function, frame.line, slice.cause, false, slice.is_before_frame};
  if (slice.cause == IdleCause::kDataLoader || slice.cause == IdleCause::kCompiling) return key;
  const std::optional<std::uint32_t> calling = run.last_calling_line(frame);
  key.line = calling.value_or(0);
  // The calls of backward() are made by another thread.
  key.makes_calls =
      calling == frame.line || run.frames.activity(slice.frame) == IdleCause::kHostCode;
  // One line may be a whole training loop, so its waits stay apart from its computing and its
  // calls.
  if (run.frames.activity(slice.frame) == IdleCause::kFile) {
    key.cause = IdleCause::kFile;
  } else if (key.makes_calls &&
             (slice.cause <= IdleCause::kHostCode || slice.cause == IdleCause::kUnexplained)) {
    key.cause.reset();
  }
  return key;
}

struct Candidate {
  Hold hold;
  std::map<IdleCause, Time> causes;
  std::vector<Time> by_step;  // of the steps that have any
  std::size_t last_step = SIZE_MAX;
  std::uint64_t gaps = 0;
  Time longest = 0;

  void add(const IdleSlice& slice, Index stack, std::size_t step) {
    const Time time = slice.span.duration();
    if (hold.slices.empty() || hold.slices.back()->next != slice.next) ++gaps;
    if (std::exchange(last_step, step) != step) by_step.push_back(0);
    if (time > longest) std::tie(longest, hold.example) = std::pair(time, slice.next);
    by_step.back() += time;
    causes[slice.cause] += time;
    hold.idle += time;
    hold.lines.add(stack, time);
    hold.slices.push_back(&slice);
  }

  // Whether it is worth a name.
  bool judge(const HoldKey& key, const Loop& loop) {
    using enum IdleCause;
    hold.loop = &loop;
    hold.is_before = key.is_before;
    hold.cause = std::ranges::max_element(causes, {}, &decltype(causes)::value_type::second)->first;
    // A line may be quick in every step and slow in a few, so count where most of its time lies.
    std::ranges::sort(by_step, std::greater());
    std::uint64_t spread = 0;
    Time most = 0;
    while (most < hold.idle - hold.idle / 5) most += by_step[spread++];
    const Time usual = most / static_cast<Time>(spread);
    hold.steps =
        std::ranges::count_if(by_step, [&](Time time) { return time >= by_step[spread - 1] / 4; });
    // With n workers, every nth step waits for all their batches.
    hold.recurs =
        hold.steps >= kLeastRecurrences &&
        (hold.cause == kDataLoader || spread * kStepsForARecurrence >= loop.count * 4 / 5);
    if (!hold.recurs && hold.cause == kUnexplained) return false;
    if (!hold.recurs) return usual >= std::max(kLeastHoldUp, loop.median / kLeastPartOfAStep);
    // The time inside CUDA's calls has rules of its own.
    if (hold.cause < kHostCode && hold.cause != kHostRange) return false;
    const bool only_approaches =
        key.makes_calls && (hold.cause == kHostCode || hold.cause == kHostRange);
    return !only_approaches || hold.idle / static_cast<Time>(gaps) > kLongestApproach;
  }
};

void add_copies(const RunFacts& run, Hold& hold) {
  const Trace& trace = run.trace;
  for (const IdleSlice* slice : hold.slices) {
    for (const Index row : {slice->next - 1, slice->next}) {
      const GpuOp& op = trace.ops[row];
      if (op.kind == OpKind::kCopy && is_timed(op) &&
          run.frames.line(trace.stack_of(op)) == run.frames.line(slice->frame) &&
          hold.copies.insert(row).second) {
        hold.copying += op.span.duration();
      }
    }
  }
}

bool is_check(const RunFacts& run, const Hold& hold) {
  Time time = 0;
  for (const IdleSlice* slice : hold.slices) {
    if (run.in_check(hold.loop->process, slice->span.start)) time += slice->span.duration();
  }
  return hold.cause <= IdleCause::kHostCode && time > hold.idle / 2;
}

}  // namespace

std::vector<Hold> host_holds(const RunFacts& run, const Loop& loop) {
  std::map<HoldKey, Candidate> candidates;
  std::size_t step = 0;
  for_each_gap_of(run.trace, run.idle, loop, [&](std::span<const IdleSlice> gap) {
    if (gap.back().span.end - gap.front().span.start < kShortestExaminedGap) return;
    while (step + 1 < loop.steps.size() &&
           loop.steps[step + 1].span.start <= gap.front().span.start)
      ++step;
    for (const IdleSlice& slice : gap) {
      const Index stack = stack_to_blame(run.frames, slice);
      const Index line = run.frames.line(stack);
      if (line == kNone || !slice.is_hosts()) continue;
      candidates[key_of(run, slice, line)].add(slice, stack, step);
    }
  });
  std::vector<Hold> holds;
  for (auto& [key, candidate] : candidates) {
    if (!candidate.judge(key, loop)) continue;
    Hold& hold = holds.emplace_back(std::move(candidate.hold));
    hold.is_check = is_check(run, hold);
    // Where the copies themselves hold the GPU up, their own rules apply.
    if (!hold.recurs && hold.cause >= IdleCause::kHostCode) add_copies(run, hold);
  }
  return holds;
}

}  // namespace gprof::analyzer
