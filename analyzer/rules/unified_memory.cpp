// unified-memory-thrashing: page faults move the same managed memory back and forth.
// unified-memory-faults: they move it only once or twice, but kernels stand still meanwhile.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "analyzer/rules/rules.h"
#include "analyzer/stats/host/idle_gaps.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using format::UnifiedMemoryKind;

constexpr int kPieceBits = 16;                    // the driver moves memory in pieces of 64 KiB
constexpr std::uint64_t kMostPiecesAMove = 1024;  // it never moves more in one record
// Going to the GPU and back is ordinary use. From the next turn on, a move is a repeat.
constexpr std::uint32_t kFirstRepeat = 2;
constexpr std::uint32_t kLeastTurns = 5;  // three round trips

struct Piece {
  UnifiedMemoryKind last = UnifiedMemoryKind::kUnknown;
  std::uint32_t turns = 0;
};

// The lines whose kernels ran, or which kept a GPU waiting, while the pages moved.
LineTally lines_during(const RunFacts& run, std::vector<Span> episodes) {
  LineTally lines;
  if (run.trace.frames.empty()) return lines;
  const SpanSet moving(std::move(episodes));
  for (const GpuOp& op : run.trace.ops) {
    if (is_timed(op)) lines.add(run.trace.stack_of(op), moving.overlap(op.span));
  }
  for (const GpuSlices& gpu : run.idle.gpus) {
    for (const IdleSlice& slice : gpu.slices) lines.add(slice.blamed(), moving.overlap(slice.span));
  }
  return lines;
}

std::optional<Finding> find_unified_memory_thrashing(const RunFacts& run) {
  const std::vector<UnifiedMemoryEvent>& events = run.trace.unified_memory;
  std::vector<Index> order(events.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index event) { return events[event].span.start; });

  std::vector<std::unordered_map<std::uint64_t, Piece>> by_process(run.trace.processes.size());
  std::uint32_t most_turns = 0;
  std::uint64_t faults = 0;
  std::uint64_t bytes = 0;
  std::vector<Span> episodes;
  for (const Index position : order) {
    const UnifiedMemoryEvent& event = events[position];
    if (!event.span.valid() || event.kind == UnifiedMemoryKind::kUnknown) continue;
    auto& pieces = by_process[event.process];
    const std::uint64_t first = event.address >> kPieceBits;
    if (event.kind == UnifiedMemoryKind::kCpuFault || event.kind == UnifiedMemoryKind::kGpuFault) {
      // A fault comes before the move that it causes.
      const auto piece = pieces.find(first);
      if (piece == pieces.end() || piece->second.turns + 1 < kFirstRepeat) continue;
      add_capped(faults, std::max<std::uint64_t>(event.amount, 1));
    } else {
      const std::uint64_t count =
          std::clamp<std::uint64_t>(event.amount >> kPieceBits, 1, kMostPiecesAMove);
      for (std::uint64_t next = 0; next < count; ++next) {
        Piece& piece = pieces[first + next];
        const UnifiedMemoryKind last = std::exchange(piece.last, event.kind);
        // Between GPUs every move of a whole piece is a turn.
        const bool hop =
            event.kind == UnifiedMemoryKind::kMigrationDtoD && (event.amount >> kPieceBits) > 0;
        if (last != UnifiedMemoryKind::kUnknown && (last != event.kind || hop)) ++piece.turns;
        most_turns = std::max(most_turns, piece.turns);
      }
      if (pieces[first].turns < kFirstRepeat) continue;
      add_capped(bytes, event.amount);
    }
    if (!episodes.empty() && event.span.start - episodes.back().end <= kFaultHandling) {
      episodes.back().end = std::max(episodes.back().end, event.span.end);
    } else {
      episodes.push_back(event.span);
    }
  }
  // With no faults the program asked for each move, by prefetching.
  if (most_turns < kLeastTurns || faults == 0) return std::nullopt;
  Time stake = 0;
  for (const Span episode : episodes) stake += run.observed.overlap(episode);
  const std::optional<Severity> severity = run.severity_of(stake);
  if (!severity) return std::nullopt;

  Finding finding{
      .severity = *severity,
      .title = fmt::format("managed memory moves back and forth, up to {} times",
                           format_count(most_turns + 1)),
      .message = fmt::format(
          "The same pages migrated up to {} times. After their first trip there and back, {} moved "
          "another {}, which took {}.",
          format_count(most_turns + 1), counted(faults, "page fault"), format_bytes(bytes),
          format_duration(stake)),
      .advice =
          "Each side's touch takes the pages from the other. Keep the work on them on the "
          "GPU; if the host must have a turn, move them in bulk with cudaMemPrefetchAsync.",
      .time_at_stake = stake,
      .may_rise = run.may_rise(stake)};
  lines_during(run, episodes).blame(run.trace, run.frames, finding);
  return finding;
}

// The shortest launch like that one which had no page fault.
std::optional<Time> time_when_warm(const Trace& trace, const GpuOp& cold, const SpanSet& faults) {
  std::optional<Time> shortest;
  for (const GpuOp& op : trace.ops) {
    if (op.kind == OpKind::kKernel && is_timed(op) && trace.shape_of(op) == trace.shape_of(cold) &&
        faults.overlap(op.span) == 0) {
      shortest = std::min(shortest.value_or(op.span.duration()), op.span.duration());
    }
  }
  return shortest;
}

// The first launch is the one that pays, so warm-up is not set apart here.
std::optional<Finding> find_unified_memory_faults(const RunFacts& run) {
  const Trace& trace = run.trace;
  std::vector<std::vector<Span>> spans(trace.processes.size());
  std::uint64_t count = 0;
  for (const UnifiedMemoryEvent& event : trace.unified_memory) {
    if (event.kind != UnifiedMemoryKind::kGpuFault) continue;
    spans[event.process].push_back(event.span);
    add_capped(count, std::max<std::uint64_t>(event.amount, 1));
  }
  if (count == 0 || find_unified_memory_thrashing(run)) return std::nullopt;
  const std::vector<SpanSet> faults(spans.begin(), spans.end());

  std::vector<Frontier> running(faults.size());
  LineTally lines;
  Time stake = 0;
  std::pair<Time, Index> worst = {0, kNone};
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time>) {
    if (op.kind != OpKind::kKernel) return;
    const Index process = trace.context_of(op).process;
    const Time stalled = faults[process].overlap(running[process].advance(op.span));
    if (stalled == 0) return;
    stake += stalled;
    lines.add(trace.stack_of(op), stalled);
    worst = std::max(worst, {stalled, row});
  });
  const std::optional<Severity> severity = run.severity_of(stake);
  if (!severity) return std::nullopt;

  const GpuOp& cold = trace.ops[worst.second];
  const std::optional<Time> warm =
      time_when_warm(trace, cold, faults[trace.context_of(cold).process]);
  Finding finding{
      .severity = *severity,
      .title = "kernels wait for managed memory's page faults",
      .message = fmt::format(
          "Kernels touched managed memory that was not on the GPU, and waited {} for {}. One "
          "launch "
          "of {} took {}{}.",
          format_duration(stake), counted(count, "page fault"), trace.kernel_of(cold).label,
          format_duration(cold.span.duration()),
          warm ? fmt::format(", against {} without faults", format_duration(*warm)) : ""),
      .advice =
          "Faults fetch a few pages at a time. Before the launch, prefetch each array that it uses "
          "to the GPU, with cudaMemPrefetchAsync.",
      .example = trace.place_of(worst.second),
      .time_at_stake = stake,
      .may_rise = run.may_rise(stake)};
  lines.blame(trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kUnifiedMemoryFaultsRule = {.id = "unified-memory-faults",
                                              .judge_run = find_unified_memory_faults,
                                              .needs = {&Coverage::kernels}};
extern const Rule kUnifiedMemoryThrashingRule = {.id = "unified-memory-thrashing",
                                                 .judge_run = find_unified_memory_thrashing,
                                                 .needs = {&Coverage::kernels}};

}  // namespace gprof::analyzer
