#include "analyzer/rules/run_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/rules/outside_work.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Too short for the host to have used a result, or to have talked to another rank.
constexpr Time kStraightOn = 50'000;

constexpr Time kLeastForRunWarning = 1'000'000;
constexpr Time kLeastForRunNote = 500'000;
constexpr double kRunWarningShare = 0.2;  // of the GPUs' busy time
constexpr double kRunNoteShare = 0.05;
// A fault with a line and a loop is easier to find and to judge. These are parts of the steps'
// time.
constexpr Time kStepsForAWarning = 10;
constexpr Time kStepsForARise = 50;
constexpr Time kStepsForANote = 100;
// Where the GPU mostly idles, a large share of its busy time may be little of a step.
constexpr Time kStepsForARunWarning = 20;

std::uint32_t bit_of(CallKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

Time usual_time_of(const Loop& loop, const std::vector<Hold>& holds) {
  std::set<const Step*> held;
  for (const Hold& hold : holds) {
    if (hold.loop != &loop || hold.recurs) continue;
    for (const IdleSlice* slice : hold.slices) {
      const auto step = std::ranges::upper_bound(loop.steps, slice->span.start, {},
                                                 [](const Step& one) { return one.span.end; });
      if (step != loop.steps.end() && step->kind == StepKind::kSlow) held.insert(&*step);
    }
  }
  Time time = loop.own;
  for (const Step* step : held) time -= step->own - loop.median;
  return time;
}

}  // namespace

RunFacts::RunFacts(const Trace& of_trace, const FrameFacts& of_frames, const SpanSet& of_observed,
                   const RunTimes& of_times, const Steps& of_steps, const IdleSlices& of_idle,
                   const HeldMemory& of_memory)
    : trace(of_trace),
      observed(of_observed),
      times(of_times),
      steps(of_steps),
      idle(of_idle),
      memory(of_memory),
      frames(of_frames),
      building_(model_building_frames(of_trace)) {
  if (std::ranges::count(building_, true) == 0) building_.clear();
  if (frames.framework(kNone) == Framework::kCuda) checks_ = result_checks(trace);
  for (const std::vector<Loop>* list : {&steps.loops, &steps.phases}) {
    for (const Loop& loop : *list) loops.push_back(&loop);
  }
  find_preludes();
  find_loops();
  find_calling_lines();
  owners = idle_owners(*this);
  for (const Loop* loop : loops)
    add_capped(looping_, usual_times_[loop] = usual_time_of(*loop, owners.holds));
  if (loops.empty()) {
    for (const GpuUse& gpu : times.gpus) add_capped(looping_, gpu.busy + gpu.between_work);
  }
}

bool RunFacts::has_call(CallKind kind) const {
  return (kinds_seen_ & bit_of(kind)) != 0;
}

std::optional<Severity> RunFacts::severity_of(Time at_stake) const {
  if (!trace.frames.empty() && frames.framework(kNone) != Framework::kCuda)
    return severity_beside(looping_, at_stake);
  double busy = 0;
  for (const GpuUse& gpu : times.gpus) busy += static_cast<double>(gpu.busy);
  const auto reaches = [&](Time least, double share) {
    return at_stake >= least && static_cast<double>(at_stake) >= share * busy;
  };
  if (reaches(kLeastForRunWarning, kRunWarningShare) &&
      (!steps.is_most_of_run || at_stake >= looping_ / kStepsForARunWarning)) {
    return Severity::kWarning;
  }
  if (reaches(kLeastForRunNote, kRunNoteShare)) return Severity::kNote;
  return std::nullopt;
}

std::optional<Severity> RunFacts::severity_in(const Loop& loop, Time at_stake) const {
  return severity_beside(usual_time(loop), at_stake);
}

// A warning must also matter to the run as a whole.
std::optional<Severity> RunFacts::severity_beside(Time work, Time at_stake) const {
  if (at_stake < std::max(kLeastForRunWarning, work / kStepsForANote)) return std::nullopt;
  return at_stake >= looping_ / kStepsForAWarning ? Severity::kWarning : Severity::kNote;
}

bool RunFacts::may_rise(Time at_stake, const Loop* loop) const {
  return at_stake >= std::max(kLeastForRunWarning,
                              (loop != nullptr ? usual_time(*loop) : looping_) / kStepsForARise);
}

std::string RunFacts::cost_in(const Loop& loop, Time time) const {
  return fmt::format("{} a step ({})",
                     format_duration(time / std::max<Time>(1, static_cast<Time>(loop.count))),
                     format_share(std::min(1.0, share_of(time, usual_time(loop)).value_or(0))));
}

std::optional<std::uint32_t> RunFacts::last_calling_line(const Frame& frame) const {
  const auto after = calling_lines_.upper_bound({frame.file, frame.function, frame.line});
  if (after == calling_lines_.begin()) return std::nullopt;
  const auto [file, function, line] = *std::prev(after);
  return file == frame.file && function == frame.function ? std::optional(line) : std::nullopt;
}

Index RunFacts::stack_of_needless_wait(const GpuOp& op) const {
  if (trace.stacks.empty()) return kNone;
  const auto wait =
      std::find_if(trace.calls.rend() - op.call, trace.calls.rend(), [&](const ApiCall& call) {
        return call.thread == trace.calls[op.call].thread && kind_of(call) == CallKind::kWait;
      });
  return trace.stack_of(*wait);
}

void RunFacts::find_calling_lines() {
  std::vector<bool> seen(trace.frames.size());
  for (Index index : trace.stacks) {
    for (; index != kNone && !seen[index]; index = trace.frames[index].caller) {
      seen[index] = true;
      const Frame& frame = trace.frames[index];
      if (frame.is_users) calling_lines_.insert({frame.file, frame.function, frame.line});
    }
  }
}

void RunFacts::find_preludes() {
  struct ThreadState {
    bool copied = false;  // since its last launch that followed a wait
    bool allocated = false;
    Time wait_end = kNoTime;
  };
  std::vector<ThreadState> threads(trace.threads.size());
  preludes_.resize(trace.calls.size());
  std::vector<bool> copying_graphs(trace.graph_nodes.empty() ? 0 : trace.calls.size());
  for (std::size_t row = 0; row < trace.ops.size() && !copying_graphs.empty(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (op.call != kNone && host_copy_of(trace, op) != nullptr) copying_graphs[op.call] = true;
  }
  for (std::size_t position = 0; position < trace.calls.size(); ++position) {
    const ApiCall& call = trace.calls[position];
    const CallKind kind = kind_of(call);
    kinds_seen_ |= bit_of(kind);
    ThreadState& state = threads[call.thread];
    if (kind == CallKind::kCopy) {
      state.copied = true;
    } else if (kind == CallKind::kWait) {
      state.wait_end = call.span.end;
    } else if (kind == CallKind::kAllocate || kind == CallKind::kAllocateManaged ||
               kind == CallKind::kFree) {
      state.allocated = true;
    } else if (kind == CallKind::kLaunch) {
      const bool waited = state.wait_end != kNoTime;
      if (state.allocated) {
        preludes_[position] = Prelude::kAllocation;
      } else if (waited && !state.copied && call.span.valid() &&
                 call.span.start - state.wait_end <= kStraightOn) {
        preludes_[position] = Prelude::kNeedlessWait;
        has_needless_waits_ = true;
      }
      state = {.copied = (state.copied && !waited) ||
                         (!copying_graphs.empty() && copying_graphs[position])};
    }
  }
}

void RunFacts::find_loops() {
  std::vector<Span> by_config(trace.configs.size());  // the first start and the last
  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel || !op.span.valid()) continue;
    Span& span = by_config[op.detail];
    span = {span.valid() ? span.start : op.span.start, op.span.start};
  }
  std::map<std::pair<Index, Index>, Span> by_kernel;  // and process
  for (Index config = 0; config < by_config.size(); ++config) {
    const Span own = by_config[config];
    if (!own.valid()) continue;
    const LaunchConfig& launch = trace.configs[config];
    Span& span = by_kernel.try_emplace({trace.shapes[launch.shape].kernel, launch.process}, own)
                     .first->second;
    span = {std::min(span.start, own.start), std::max(span.end, own.end)};
  }
  std::vector<std::vector<Span>> spans(trace.processes.size());
  for (const Loop* loop : loops) spans[loop->process].push_back(loop->steady);
  std::vector<bool> has_steps(spans.size());
  for (const Loop* loop : loops) has_steps[loop->process] = true;
  for (const auto& [key, span] : by_kernel) {
    if (!has_steps[key.second]) spans[key.second].push_back(span);
  }
  for (std::vector<Span>& own : spans) loops_.emplace_back(std::move(own));
}

const Transfer* host_copy_of(const Trace& trace, const GpuOp& op) {
  if (op.kind != OpKind::kCopy) return nullptr;
  using enum format::CopyKind;
  const Transfer& copy = trace.transfers[op.detail];
  const bool crosses =
      copy.kind == kHtoD || copy.kind == kDtoH || copy.kind == kHtoA || copy.kind == kAtoH;
  return crosses ? &copy : nullptr;
}

}  // namespace gprof::analyzer
