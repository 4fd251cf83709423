// small-copies: many copies, each so small that starting it is most of its cost.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kManySmallCopies = 100;

constexpr Advice kPackingAdvice = {
    .cuda =
        "Each copy costs microseconds, however small it is. Pack the pieces into one "
        "buffer and copy it once; for rows of an array, use cudaMemcpy2D.",
    .python =
        "Each copy costs microseconds, however small it is. Put the pieces in one array, and copy "
        "that once.",
    .pytorch =
        "Each copy costs microseconds, however small it is. Join the pieces with torch.stack or "
        "torch.cat, and move that one tensor."};
constexpr Advice kRarerCopiesAdvice = {
    .cuda =
        "Each copy costs microseconds, however small it is. Pass small inputs as "
        "kernel arguments, and keep results on the GPU to read them less often.",
    .python =
        "Each copy costs microseconds, however small it is. Make small arrays on the GPU once, "
        "before the loop, and keep results there to read them less often."};

std::optional<Finding> find_small_copies(const RunFacts& run) {
  const Trace& trace = run.trace;
  const auto is_small = [](const Transfer& copy) { return copy.bytes <= kSmallCopyBytes; };
  if (std::cmp_less(std::ranges::count_if(trace.transfers, is_small), kManySmallCopies))
    return std::nullopt;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t mergeable = 0;  // they follow another of their direction, with nothing between
  Time cost = 0;
  Time mergeable_cost = 0;
  Index example = kNone;
  LineTally lines;
  std::set<Index> waiting_lines;  // which host-sync judges
  for (const Drain& drain : run.owners.drains) waiting_lines.insert(run.frames.line(drain.stack));
  std::vector<std::optional<format::CopyKind>> previous(trace.contexts.size());
  std::vector<bool> after_large_copy(trace.gpus.size());
  std::vector<Frontier> busy(trace.gpus.size());
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    std::optional<format::CopyKind>& before = previous[trace.streams[op.stream].context];
    // What other work hides costs nothing.
    const Time exposed = busy[trace.context_of(op).gpu].advance(op.span).duration();
    const bool is_large =
        op.kind == OpKind::kCopy && trace.transfers[op.detail].bytes > kSmallCopyBytes;
    // The host's part of a large copy may go on after the GPU's, and is no cost of the next one.
    const Index gpu = trace.context_of(op).gpu;
    if (after_large_copy[gpu] && gap && op.call != kNone)
      gap = std::clamp<Time>(op.span.start - trace.calls[op.call].span.start, 0, *gap);
    after_large_copy[gpu] = is_large;
    if (op.kind != OpKind::kCopy || op.graph_node != kNone || is_large || !run.is_judged(op)) {
      before.reset();
      return;
    }
    const Transfer& copy = trace.transfers[op.detail];
    const Index stack = trace.stack_of(op);
    const bool prompt = gap && *gap <= kLongestIssueGap;
    const bool follows = std::exchange(before, copy.kind) == copy.kind && prompt;
    if (!follows && copy.kind == format::CopyKind::kDtoH &&
        waiting_lines.contains(run.frames.line(stack)))
      return;
    const Time own = exposed + (prompt ? *gap : 0);
    lines.add(stack, own);
    ++count;
    bytes += copy.bytes;
    add_capped(cost, own);
    if (example == kNone) example = row;
    if (!follows) return;
    if (++mergeable == 1) example = row;
    add_capped(mergeable_cost, own);
  });
  if (count < kManySmallCopies || !run.severity_of(cost)) return std::nullopt;

  // One small copy between kernels may be all that the algorithm allows.
  const bool warn = run.severity_of(mergeable_cost) == Severity::kWarning;
  Finding finding{
      .severity = warn ? Severity::kWarning : Severity::kNote,
      .ratio = static_cast<double>(count) / static_cast<double>(count - mergeable),
      .title = fmt::format("{} small copies, of {} on average", format_count(count),
                           format_bytes(bytes / count)),
      .message = fmt::format(
          "{} copies of at most {} moved {} in all. With the GPU's wait for each, they took {}. {} "
          "of them came straight after another in the same direction.",
          format_count(count), format_bytes(kSmallCopyBytes), format_bytes(bytes),
          format_duration(cost), mergeable == 0 ? "None" : format_count(mergeable)),
      .advice = (warn ? kPackingAdvice : kRarerCopiesAdvice)
                    .in(run.frames.framework(lines.main_stack(run.frames))),
      .example = run.trace.place_of(example),
      .time_at_stake = cost};
  lines.blame(trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kSmallCopiesRule = {
    .id = "small-copies", .judge_run = find_small_copies, .needs = {&Coverage::copies}};

}  // namespace gprof::analyzer
