// allocation-in-loop: memory is freed and allocated again between launches.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastAllocationRounds = 8;

constexpr Advice kPoolAdvice = {
    .cuda =
        "Allocating is slow, and freeing waits for the whole GPU. Allocate once before the "
        "loop, or use cudaMallocAsync, which keeps a pool.",
    .python =
        "Allocating is slow, and freeing waits for the whole GPU. Make the arrays once, before the "
        "loop.",
    .pytorch =
        "PyTorch gives memory back, and must ask for it again. Leave torch.cuda.empty_cache() out "
        "of the loop; if memory is short, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
    .jax = "Leave XLA_PYTHON_CLIENT_ALLOCATOR unset, so that JAX keeps a pool of memory.",
    .cupy = "Keep CuPy's memory pool on, and leave free_all_blocks() out of the loop.",
    .numba =
        "Make device arrays once, with cuda.to_device() or cuda.device_array(), and pass those to "
        "the kernel."};

// What one thread did inside loops.
struct Churn {
  bool freed = false;        // and has not allocated since
  bool reallocated = false;  // since its last launch
  std::uint64_t rounds = 0;
  std::vector<Span> calls;
  LineTally lines;
};

std::optional<Finding> find_allocation_in_loop(const RunFacts& run) {
  if (!run.has_call(CallKind::kFree)) return std::nullopt;
  const Trace& trace = run.trace;
  std::vector<Churn> threads(trace.threads.size());
  for (const ApiCall& call : trace.calls) {
    Churn& churn = threads[call.thread];
    const CallKind kind = run.kind_of(call);
    if (kind == CallKind::kLaunch && std::exchange(churn.reallocated, false)) ++churn.rounds;
    const bool allocates = kind == CallKind::kAllocate || kind == CallKind::kAllocateManaged;
    if ((!allocates && kind != CallKind::kFree) || !call.span.valid() || call.result != 0 ||
        !run.in_loop(trace.threads[call.thread].process, call.span.start)) {
      continue;
    }
    churn.calls.push_back(call.span);
    // A pool allocates wherever it must, after one line has emptied it.
    const Index stack = trace.stack_of(call);
    if (!allocates || run.frames.framework(stack) == Framework::kCuda)
      churn.lines.add(stack, call.span.duration());
    if (std::exchange(churn.freed, !allocates) && allocates) churn.reallocated = true;
  }

  std::uint64_t rounds = 0;
  std::vector<Span> calls;
  LineTally lines;
  for (const Churn& churn : threads) {
    if (churn.rounds < kLeastAllocationRounds) continue;
    rounds += churn.rounds;
    lines.add(churn.lines);
    calls.insert(calls.end(), churn.calls.begin(), churn.calls.end());
  }
  if (rounds == 0) return std::nullopt;
  const std::uint64_t count = calls.size();
  const SpanSet in_calls(std::move(calls));
  const SpanSet unobserved = SpanSet({{0, trace.duration}}).without(run.observed);
  const SpanSet own = in_calls.without(unobserved);

  // Freeing waits for the GPU, and that part is no loss.
  Time idle = 0;
  Index example = kNone;
  SpanCursor cursor(own);
  for_each_gap(trace, [&](Span gap, Index next) {
    idle += cursor.overlap(gap);
    if (idle > 0 && example == kNone) example = next;
  });
  const std::optional<Severity> severity = run.severity_of(idle);
  if (!severity) return std::nullopt;
  Finding finding{.severity = *severity,
                  .title = fmt::format("memory freed and allocated again in {} rounds of a loop",
                                       format_count(rounds)),
                  .message = fmt::format(
                      "In a loop, {} calls allocated or freed memory. They took {}, and "
                      "the GPU was idle for {} of that.",
                      format_count(count), format_duration(own.total()), format_duration(idle)),
                  .advice = kPoolAdvice.in(run.frames.framework(lines.main_stack(run.frames))),
                  .example = run.trace.place_of(example),
                  .time_at_stake = idle,
                  .may_rise = run.may_rise(idle)};
  lines.blame(trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kAllocationInLoopRule = {.id = "allocation-in-loop",
                                           .judge_run = find_allocation_in_loop,
                                           .needs = {&Coverage::calls, &Coverage::kernels}};

}  // namespace gprof::analyzer
