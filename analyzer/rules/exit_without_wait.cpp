// exit-without-wait: a process ended without ever waiting for its last kernel.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/name_parts.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr Advice kWaitingAdvice = {
    .cuda =
        "A launch returns at once. Call cudaDeviceSynchronize() before exiting, and check what it "
        "returns.",
    .python = "A launch returns at once. Wait for the GPU before exiting.",
    .pytorch = "A launch returns at once. Call torch.cuda.synchronize() before exiting.",
    .jax = "A launch returns at once. Call block_until_ready() on the result before exiting.",
    .cupy = "A launch returns at once. Call cupy.cuda.Device().synchronize() before exiting.",
    .numba = "A launch returns at once. Call cuda.synchronize() before exiting."};

struct Ending {
  bool saw_context = false;        // so its calls were recorded from the start
  bool has_pinned_memory = false;  // which the host can watch for a result, with no call
  Time last_wait = kNoTime;
  Index last_launch = kNone;  // in Trace::ops
  std::uint64_t unawaited = 0;
};

// Copying results back and freeing memory both wait, and a host function can tell of the end.
bool may_wait(CallKind kind) {
  return kind == CallKind::kWait || kind == CallKind::kWaitForEvent || kind == CallKind::kCopy ||
         kind == CallKind::kFree || kind == CallKind::kDestroyContext ||
         kind == CallKind::kQueueHostFunction;
}

bool pins_memory(std::string_view call) {
  return has_any(call, {"HostAlloc", "AllocHost", "MallocHost", "HostRegister"});
}

// CUDA 13's runtime waits for the GPU by a call that is newer than CUPTI 12, which keeps silent.
bool may_miss_waits(const Trace& trace) {
  const bool is_older = std::ranges::any_of(trace.gpus, [](const Gpu& gpu) {
    return gpu.info.cupti_version != 0 && gpu.info.cupti_version < 130000 &&
           gpu.info.driver_version >= 13000;
  });
  return is_older && std::ranges::count(trace.texts, "cuCtxSynchronize") == 0;
}

std::optional<Finding> find_exit_without_wait(const RunFacts& run) {
  const Trace& trace = run.trace;
  if (!trace.complete() || trace.invalid_times > 0 || !run.has_call(CallKind::kCreateContext)) {
    return std::nullopt;
  }
  if (may_miss_waits(trace)) return std::nullopt;
  std::vector<Ending> endings(trace.processes.size());
  for (const ApiCall& call : trace.calls) {
    const CallKind kind = run.kind_of(call);
    Ending& ending = endings[trace.threads[call.thread].process];
    if (kind == CallKind::kCreateContext) ending.saw_context = true;
    if (kind == CallKind::kAllocate && pins_memory(trace.call_name(call.name)))
      ending.has_pinned_memory = true;
    if (may_wait(kind)) ending.last_wait = std::max(ending.last_wait, call.span.end);
  }
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (op.kind != OpKind::kKernel || op.call == kNone) continue;
    Ending& ending = endings[trace.context_of(op).process];
    // A kernel that ended before the last wait did was covered by it.
    if (op.span.end <= ending.last_wait || trace.calls[op.call].span.start <= ending.last_wait)
      continue;
    ending.last_launch = row;
    ++ending.unawaited;
  }

  for (Index position = 0; position < endings.size(); ++position) {
    const Ending& ending = endings[position];
    const Process& process = trace.processes[position];
    if (!ending.saw_context || ending.unawaited == 0 || !process.finished || process.captured ||
        process.polled || ending.has_pinned_memory || run.ran_out_of_memory(position)) {
      continue;
    }
    // A framework's own kernels print nothing.
    const Index stack = trace.stack_of(trace.ops[ending.last_launch]);
    const Framework framework = run.frames.framework(stack);
    const bool is_own = !is_library_kernel(trace.kernel_of(trace.ops[ending.last_launch]));
    if (framework != Framework::kCuda && !is_own) continue;
    const Index shape = trace.shape_of(trace.ops[ending.last_launch]);
    return Finding{
        .severity = Severity::kWarning,
        .title = "the program exits without waiting for this kernel",
        .message = fmt::format(
            "{} made {} that no wait, copy or free followed. Alone, it may exit before that work "
            "runs, and lose its errors and printf output; here the profiler waited.",
            trace.processes.size() > 1 ? process.label : "The program",
            counted(ending.unawaited, "launch", "launches")),
        .advice = kWaitingAdvice.in(framework),
        .kernel = trace.shapes[shape].kernel,
        .shape = shape,
        .example = run.trace.place_of(ending.last_launch),
        .host = user_place(trace, stack)};
  }
  return std::nullopt;
}

}  // namespace

extern const Rule kExitWithoutWaitRule = {.id = "exit-without-wait",
                                          .judge_run = find_exit_without_wait,
                                          .needs = {&Coverage::calls, &Coverage::whole_run}};

}  // namespace gprof::analyzer
