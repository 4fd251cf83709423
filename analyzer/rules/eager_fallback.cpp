// eager-fallback: work runs outside its graph or its compiled region, or is compiled again.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Code that has run so often is past its first call, which may compile many pieces.
constexpr std::uint64_t kRunsOfWarmCode = 8;
constexpr std::uint64_t kLeastColdRecompiles = 3;
constexpr Time kLeastRecompile = 20'000'000;

void add_graph_misses(const RunFacts& run, std::vector<Finding>& findings) {
  for (const GraphMiss& miss : run.owners.misses) {
    const std::optional<Severity> severity = run.severity_beside(miss.running, miss.idle);
    if (!severity) continue;
    const std::uint64_t passes = (miss.launches + miss.nodes / 2) / miss.nodes;
    findings.push_back(
        {.severity = *severity,
         .title =
             fmt::format("code that has a CUDA graph runs {} without it", counted(passes, "time")),
         .message = fmt::format("This line launched {} kernels one by one, from code that is also "
                                "captured in a graph. "
                                "They ran for {}, and the GPU waited {} between them.",
                                format_count(miss.launches), format_duration(miss.running),
                                format_duration(miss.idle)),
         .advice = "Capture a graph for this case too, or pad its input to a size that has one.",
         .example = run.trace.place_of(miss.ops.front()),
         .host = user_place(run.trace, miss.stack),
         .time_at_stake = miss.idle,
         .may_rise = run.may_rise(miss.idle)});
  }
}

// What one line has compiled and launched so far.
struct CompilingLine {
  Index stack = kNone;
  std::unordered_map<Index, std::uint64_t> runs;  // by stack, since it first compiled
  std::uint64_t most_runs = 0;
  std::set<Index> kernels;
  bool was_left = false;  // since it last launched: another line has, so this is another call
  Time pending = 0;       // compiling since it last launched
  bool is_again = false;  // that compiling is in a later call
  bool is_warm = false;
  bool is_recompiling = false;  // in this call
  std::uint64_t recompiles = 0;
  Time recompiling = 0;
  Index example = kNone;

  void add_launch(Index row, Index its_stack, Index kernel, bool is_dynamos) {
    const bool is_known = !kernels.insert(kernel).second;
    if (std::exchange(was_left, false)) is_recompiling = false;
    // One line may launch many kernels, and compile each at its first launch.
    if (pending >= kLeastRecompile && (is_known || is_dynamos) &&
        (is_again || is_recompiling || (!is_dynamos && most_runs >= kRunsOfWarmCode))) {
      if (!std::exchange(is_recompiling, true) || !is_dynamos) ++recompiles;
      is_warm = is_warm || most_runs >= kRunsOfWarmCode;
      recompiling += pending;
      if (example == kNone) example = row;
    }
    pending = 0;
    is_again = false;
    most_runs = std::max(most_runs, ++runs[its_stack]);
  }
};

Index compiling_line(const FrameFacts& frames, Index stack) {
  if (frames.compiled_at(stack) != kNone) return frames.compiled_at(stack);
  return frames.activity(stack) == IdleCause::kCompiling ? frames.activity_line(stack)
                                                         : frames.line(stack);
}

std::map<Index, CompilingLine> compiling_lines(const RunFacts& run, Index gpu) {
  const Trace& trace = run.trace;
  std::map<Index, CompilingLine> lines;
  std::span<const IdleSlice> slices = run.idle.gpus[gpu].slices;
  if (std::ranges::count(slices, IdleCause::kCompiling, &IdleSlice::cause) == 0) return lines;
  CompilingLine* last = nullptr;
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (trace.context_of(op).gpu != gpu) continue;
    for (; !slices.empty() && slices.front().next <= row; slices = slices.subspan(1)) {
      const IdleSlice& slice = slices.front();
      const Index line = compiling_line(run.frames, slice.frame);
      if (slice.cause != IdleCause::kCompiling || line == kNone) continue;
      CompilingLine& own = lines[line];
      own.stack = slice.frame;
      own.pending += slice.span.duration();
      own.is_again = own.is_again || own.was_left;
    }
    const Index stack = trace.stack_of(op);
    if (run.frames.activity(stack) == IdleCause::kCompiling) continue;  // an autotuner's trial
    const auto found = lines.find(compiling_line(run.frames, stack));
    CompilingLine* own = found == lines.end() ? nullptr : &found->second;
    if (last != nullptr && last != own) last->was_left = last->most_runs > 0;
    last = own;
    if (own != nullptr && op.kind == OpKind::kKernel)
      own->add_launch(row, stack, trace.kernel_index_of(op),
                      run.frames.compiled_at(stack) != kNone);
  }
  return lines;
}

// The last line outside the compiled call to use the GPU before that op. It often makes the input.
std::vector<HostPlace> lines_before(const RunFacts& run, Index row, Index call_line) {
  while (row-- > 0) {
    const Index line = compiling_line(run.frames, run.trace.stack_of(run.trace.ops[row]));
    if (line != call_line && line != kNone) return {place_of(run.trace, run.trace.frames[line])};
  }
  return {};
}

void add_recompiles(const RunFacts& run, std::vector<Finding>& findings) {
  constexpr Advice kAdvice = {
      .cuda = "Compile each kernel once, and keep it. Pass what changes as an argument.",
      .python =
          "Keep shapes, types and compile-time constants the same from call to call, or pad them "
          "to a few.",
      .jax =
          "Pad inputs to a few shapes, and keep static arguments the same. JAX_LOG_COMPILES=1 "
          "shows each compilation."};
  constexpr std::string_view kForDynamo =
      "If a shape changes, pass dynamic=True to torch.compile, or pad inputs to a few shapes. "
      "TORCH_LOGS=recompiles gives the reason.";
  for (Index gpu = 0; gpu < run.idle.gpus.size(); ++gpu) {
    for (const auto& [line, own] : compiling_lines(run, gpu)) {
      // A second call often compiles once more, which is part of warming up.
      if (!own.is_warm && own.recompiles < kLeastColdRecompiles) continue;
      const std::optional<Severity> severity = run.severity_beside(0, own.recompiling);
      if (!severity) continue;
      findings.push_back(
          {.severity = *severity,
           .title = fmt::format("compiled again {}, after it had run",
                                own.recompiles == 1 ? "once" : counted(own.recompiles, "time")),
           .message = fmt::format("This line's code had been compiled, and had run. The GPU then "
                                  "waited {} while it was compiled again.",
                                  format_duration(own.recompiling)),
           .advice = run.frames.compiled_at(own.stack) != kNone
                         ? std::string(kForDynamo)
                         : kAdvice.in(run.frames.framework(own.stack)),
           .example = run.trace.place_of(own.example),
           .host = user_place(run.trace, line),
           .related = lines_before(run, own.example, line),
           .time_at_stake = own.recompiling,
           .may_rise = run.may_rise(own.recompiling)});
    }
  }
}

// Operators that a compiled function runs by themselves, between its graphs.
void add_graph_breaks(const RunFacts& run, std::vector<Finding>& findings) {
  struct Break {
    std::uint64_t launches = 0;
    Time time = 0;
    Index example = kNone;
  };
  std::map<Index, Break> by_line;
  Time compiled = 0;
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    const Index stack = run.trace.stack_of(op);
    if (op.kind != OpKind::kKernel || run.frames.compiled_at(stack) == kNone || !run.is_judged(op))
      return;
    if (run.frames.is_compiled(stack)) return add_capped(compiled, op.span.duration());
    if (run.frames.is_backward(stack) || run.frames.activity(stack) == IdleCause::kCompiling)
      return;
    Break& own = by_line[run.frames.line(stack)];
    if (own.launches++ == 0) own.example = row;
    add_capped(own.time, op.span.duration());
    if (gap <= kLongestIssueGap && !run.owners.owns_gap(row)) add_capped(own.time, gap.value_or(0));
  });
  for (const auto& [line, own] : by_line) {
    if (own.launches < kRunsOfWarmCode || compiled == 0 || !run.severity_beside(compiled, own.time))
      continue;
    // How much compiling would save is unknown, so by itself it is a note.
    findings.push_back(
        {.title = "this line runs outside torch.compile's graph",
         .message = fmt::format("Inside a compiled function, it launched {} as plain operators. "
                                "With the gaps before them, they took {}.",
                                counted(own.launches, "kernel"), format_duration(own.time)),
         .advice = "The graph breaks here, or the function was compiled too often and given up. "
                   "TORCH_LOGS=graph_breaks,recompiles gives the reason.",
         .example = run.trace.place_of(own.example),
         .host = user_place(run.trace, line),
         .time_at_stake = own.time,
         .may_rise = run.may_rise(own.time)});
  }
}

std::vector<Finding> find_eager_fallback(const RunFacts& run) {
  std::vector<Finding> findings;
  if (run.trace.frames.empty()) return findings;
  add_graph_misses(run, findings);
  add_recompiles(run, findings);
  if (run.frames.has_compiled_calls()) add_graph_breaks(run, findings);
  return findings;
}

}  // namespace

extern const Rule kEagerFallbackRule = {
    .id = "eager-fallback", .judge_host = find_eager_fallback, .needs = {&Coverage::calls}};

}  // namespace gprof::analyzer
