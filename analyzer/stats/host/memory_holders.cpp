#include "analyzer/stats/host/memory_holders.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/call_kinds.h"
#include "analyzer/stats/host/frame_facts.h"
#include "analyzer/stats/host/memory_growth.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kOutOfMemoryResult = 2;  // for both the driver and the runtime
// An error on its way out may still launch a few kernels, as may another thread.
constexpr std::size_t kLaunchesOfGoingOn = 8;
constexpr std::size_t kHoldersInANotice = 3;

// When each process made its last launches, the latest first.
std::vector<std::vector<Time>> last_launches(const Trace& trace) {
  std::vector<std::vector<Time>> all(trace.processes.size());
  std::size_t missing = all.size() * kLaunchesOfGoingOn;
  for (auto op = trace.ops.rbegin(); op != trace.ops.rend() && missing > 0; ++op) {
    if (op->kind != OpKind::kKernel) continue;
    std::vector<Time>& own = all[trace.context_of(*op).process];
    if (own.size() == kLaunchesOfGoingOn) continue;
    --missing;
    own.push_back(op->call == kNone ? op->span.start : trace.calls[op->call].span.start);
  }
  return all;
}

// Without stacks, only the calls tell.
std::vector<RefusedBlock> refused_calls(const Trace& trace) {
  std::vector<RefusedBlock> refused;
  for (const ApiCall& call : trace.calls) {
    if (call.result != kOutOfMemoryResult ||
        call_kind(trace.call_name(call.name)) != CallKind::kAllocate)
      continue;
    const Index process = trace.threads[call.thread].process;
    if (!trace.processes[process].has_stacks)
      refused.push_back({.time = call.span.start, .process = process, .gpu = kNone});
  }
  return refused;
}

// A library may ask for more than it needs and make do with less, as cuDNN does for its workspace.
// The same call of Python then goes on to launch its work.
bool is_seen_by_user(const Trace& trace, const RefusedBlock& block) {
  const Index user = user_frame(trace, block.frame);
  if (user == kNone) return false;
  if (!block.is_pooled) return trace.frames[user].kind == format::FrameKind::kNative;
  const auto next =
      std::find_if(std::ranges::lower_bound(trace.ops, block.time, {},
                                            [](const GpuOp& op) { return op.span.start; }),
                   trace.ops.end(), [&](const GpuOp& op) {
                     return op.call != kNone && trace.context_of(op).process == block.process &&
                            trace.calls[op.call].span.start > block.time;
                   });
  return next == trace.ops.end() ||
         innermost(trace, trace.stack_of(*next), format::FrameKind::kPython) !=
             innermost(trace, block.frame, format::FrameKind::kPython);
}

struct ChosenRefusal {
  RefusedBlock block;
  bool went_on = false;
};

// The one that ended a process, or else the first that the user's code saw.
std::optional<ChosenRefusal> choose_refusal(const Trace& trace,
                                            const std::vector<std::vector<Time>>& launches) {
  std::vector<RefusedBlock> refused = refused_calls(trace);
  refused.insert(refused.begin(), trace.refused_blocks.begin(), trace.refused_blocks.end());
  std::optional<ChosenRefusal> chosen;
  for (const RefusedBlock& block : refused) {
    const std::vector<Time>& last = launches[block.process];
    const bool went_on = !last.empty() && last.back() > block.time;
    if (!went_on && (!chosen || chosen->went_on || chosen->block.process == block.process)) {
      chosen = {block, false};
    } else if (!chosen && is_seen_by_user(trace, block)) {
      chosen = {block, true};
    }
  }
  return chosen;
}

bool is_held_at(const HeldBlock& block, Time time) {
  return block.span.start <= time && (!block.is_released || block.span.end > time);
}

// When a process made its last launch, and whether all that it held then is on record.
struct LastLaunch {
  std::optional<Time> time;
  bool lacks_blocks = false;
};

// The collector stores a pool's young blocks only as the recording ends, and for its last launch.
std::vector<LastLaunch> moments_of_end(const Trace& trace,
                                       const std::vector<std::vector<Time>>& launches) {
  std::vector<LastLaunch> ends(launches.size());
  for (const HeldBlock& block : trace.held_blocks)
    ends[block.process].lacks_blocks |= block.is_pooled;
  for (Index process = 0; process < ends.size(); ++process) {
    if (launches[process].empty()) continue;
    const Time last = launches[process].front();
    const std::optional<Time> whole = trace.processes[process].all_blocks_at;
    ends[process].time = last;
    if (whole >= last) ends[process] = {whole, /*lacks_blocks=*/false};
  }
  return ends;
}

auto size_of_line(const MemoryLine& line) {
  return std::tuple(line.at_refusal, line.growth_per_step, line.at_end);
}

void merge_lines(std::vector<MemoryLine>& lines) {
  std::map<HostPlace, MemoryLine> by_place;
  for (const MemoryLine& line : lines) {
    MemoryLine& most = by_place.try_emplace(line.place, line).first->second;
    most.growth_per_step = std::max(most.growth_per_step, line.growth_per_step);
    most.may_be_more |= line.may_be_more;
    most.at_end = std::max(most.at_end, line.at_end);
    most.at_refusal = std::max(most.at_refusal, line.at_refusal);
  }
  lines.clear();
  for (auto& [place, line] : by_place) lines.push_back(std::move(line));
  std::ranges::stable_sort(lines, std::greater(), size_of_line);
}

}  // namespace

HeldMemory held_memory(const Trace& trace, const FrameFacts& frames, const Steps& steps) {
  HeldMemory memory;
  const std::vector<std::vector<Time>> launches = last_launches(trace);
  const std::optional<ChosenRefusal> chosen = choose_refusal(trace, launches);
  const RefusedBlock refused = chosen ? chosen->block : RefusedBlock{.process = kNone};
  if (chosen) {
    memory.refusal = {.place = user_place(trace, refused.frame),
                      .bytes = refused.bytes != 0 ? std::optional(refused.bytes) : std::nullopt,
                      .process = refused.process,
                      .gpu = refused.gpu,
                      .went_on = chosen->went_on};
  }

  if (trace.held_blocks.empty()) return memory;
  const std::vector<LastLaunch> ends = moments_of_end(trace, launches);
  std::map<std::tuple<Index, Index, Index>, MemoryLine> lines;
  const auto line_of = [&](Index process, Index gpu, Index frame) -> MemoryLine& {
    const auto [line, is_new] = lines.try_emplace({process, gpu, frames.line(frame)});
    if (!is_new) return line->second;
    line->second.place = place_of(trace, trace.frames[frames.line(frame)]);
    if (std::ranges::count(steps.loops, process, &Loop::process) > 0)
      line->second.growth_per_step = 0;
    if (process == refused.process) line->second.at_refusal = 0;
    line->second.may_be_more = ends[process].lacks_blocks;
    return line->second;
  };
  std::uint64_t pooled = 0;  // at the refusal
  for (const HeldBlock& block : trace.held_blocks) {
    const std::optional<Time> end = ends[block.process].time;
    const bool at_end = end && is_held_at(block, *end);
    const bool at_refusal = block.process == refused.process && block.gpu == refused.gpu &&
                            is_held_at(block, refused.time);
    if (at_refusal) {
      MemoryRefusal& refusal = *memory.refusal;
      if (!refusal.held) refusal.held = refusal.unattributed = 0;
      add_capped(*refusal.held, block.bytes);
      if (frames.line(block.frame) == kNone) add_capped(*refusal.unattributed, block.bytes);
      if (block.is_pooled) add_capped(pooled, block.bytes);
    }
    if ((!at_end && !at_refusal) || frames.line(block.frame) == kNone) continue;
    MemoryLine& line = line_of(block.process, block.gpu, block.frame);
    if (at_end) add_capped(line.at_end, block.bytes);
    if (at_refusal) add_capped(*line.at_refusal, block.bytes);
  }
  if (refused.reserved != 0 && refused.reserved >= pooled)
    memory.refusal->cached = refused.reserved - pooled;
  for (const MemoryGrowth& growth : memory_growth(trace, frames, steps))
    line_of(growth.process, growth.gpu, growth.frame).growth_per_step = growth.per_step();
  for (auto& [key, line] : lines) memory.lines.push_back(std::move(line));
  merge_lines(memory.lines);
  return memory;
}

void add_held_memory(HeldMemory& sum, HeldMemory more) {
  // What was held is told of one refusal.
  const bool is_worse =
      more.refusal && (!sum.refusal || (sum.refusal->went_on && !more.refusal->went_on));
  for (MemoryLine& line : (is_worse ? sum : more).lines) line.at_refusal.reset();
  if (is_worse) sum.refusal = std::move(more.refusal);
  std::ranges::move(more.lines, std::back_inserter(sum.lines));
  merge_lines(sum.lines);
}

format::Notice out_of_memory_notice(const Trace& trace, const MemoryRefusal& refusal,
                                    const std::vector<MemoryLine>& lines) {
  std::string text = "Out of GPU memory";
  if (trace.processes.size() > 1) text += " in " + trace.processes[refusal.process].label;
  if (refusal.place) text += " at " + place_in_words(*refusal.place);
  if (refusal.bytes) text += fmt::format(", which asked for {}", format_bytes(*refusal.bytes));
  text += refusal.went_on ? "; the program went on." : ".";
  std::vector<std::string> holders;
  for (const MemoryLine& line : lines) {
    if (line.at_refusal.value_or(0) == 0 || holders.size() == kHoldersInANotice) break;
    std::string& holder = holders.emplace_back(
        fmt::format("{} from {}", format_bytes(*line.at_refusal), place_in_words(line.place)));
    if (line.growth_per_step > 0U)
      holder += fmt::format(" (growing by {} a step)", format_bytes(*line.growth_per_step));
  }
  if (refusal.held) {
    const std::uint64_t capacity = trace.gpus[refusal.gpu].info.memory_bytes;
    text += fmt::format(" It held {}{}{}{}.", format_bytes(*refusal.held),
                        capacity != 0 ? " of the GPU's " + format_bytes(capacity) : "",
                        holders.empty() ? "" : ", with ", list_all(holders));
  }
  if (refusal.cached > 0U)
    text += fmt::format(" PyTorch had {} more in its cache.", format_bytes(*refusal.cached));
  return format::Notice{"out-of-memory", text};
}

}  // namespace gprof::analyzer
