#include "analyzer/stats/host/memory_growth.h"

#include <algorithm>
#include <map>
#include <optional>

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostMoments = 256;  // of a longer loop, every so many steps are looked at
constexpr std::size_t kLeastRises = 3;

// When the host began some of a loop's steps. It may be many steps ahead of the GPU.
struct StepMoments {
  std::vector<Time> times;
  std::size_t stride = 1;  // steps from one to the next
  Index last_op = kNone;
};

StepMoments moments_of(const Trace& trace, const Loop& loop) {
  const auto first = std::ranges::find_if(
      loop.steps, [](const Step& step) { return step.kind != StepKind::kWarmUp; });
  const auto count = static_cast<std::size_t>(loop.steps.end() - first);
  StepMoments moments{.stride = count / kMostMoments + 1};
  for (std::size_t step = (count - 1) % moments.stride; step < count; step += moments.stride) {
    const Time start = first[static_cast<std::ptrdiff_t>(step)].span.start;
    const auto op = std::find_if(
        std::ranges::lower_bound(trace.ops, start, {},
                                 [](const GpuOp& one) { return one.span.start; }),
        trace.ops.end(),
        [&](const GpuOp& one) { return trace.context_of(one).process == loop.process; });
    if (op == trace.ops.end()) break;
    const bool has_call = op->call != kNone && trace.calls[op->call].span.valid();
    const Time time = has_call ? trace.calls[op->call].span.start : start;
    moments.times.push_back(moments.times.empty() ? time : std::max(time, moments.times.back()));
    moments.last_op = static_cast<Index>(op - trace.ops.begin());
  }
  return moments;
}

// One line's bytes, by the first moment that comes after their allocation or release.
struct LineLevels {
  std::vector<double> changes;
  std::vector<double> kept;  // allocated then, and still held at the last moment
};

std::optional<MemoryGrowth> growth_of(const LineLevels& line, std::size_t stride) {
  std::vector<std::size_t> rises;
  std::vector<double> levels = line.changes;
  for (std::size_t at = 1; at < levels.size(); ++at) {
    levels[at] += levels[at - 1];
    if (line.kept[at] > 0) rises.push_back(at);
  }
  if (rises.size() < kLeastRises) return std::nullopt;
  // The newest block may be one that each step replaces, so the rises before it must show too.
  rises.pop_back();
  const std::size_t first = rises.front();
  const std::size_t last = rises.back();
  std::size_t longest_pause = 0;
  double kept = 0;
  for (std::size_t rise = 1; rise < rises.size(); ++rise) {
    longest_pause = std::max(longest_pause, rises[rise] - rises[rise - 1]);
    kept += line.kept[rises[rise]];
  }
  // A pool's blocks are recorded only once they are old, so the last steps' may be missing.
  const bool has_stopped = levels.size() - 1 - last > 2 * longest_pause + 4 + levels.size() / 16;
  const bool is_new_high =
      levels[last] >
      *std::max_element(levels.begin(), levels.begin() + static_cast<std::ptrdiff_t>(last));
  const double gained = levels[last] - levels[first];
  // If it gained much less than it kept, new blocks took the place of old ones.
  if (has_stopped || !is_new_high || gained < 0.75 * kept) return std::nullopt;
  return MemoryGrowth{.bytes = capped_count(std::min(gained, kept)),
                      .steps = (last - first) * stride};
}

void add_growth(const Trace& trace, const FrameFacts& frames, const Loop& loop,
                std::vector<MemoryGrowth>& all) {
  const StepMoments moments = moments_of(trace, loop);
  const std::vector<Time>& times = moments.times;
  const auto moment_after = [&](Time time) {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  };
  std::map<Index, LineLevels> lines;
  for (const HeldBlock& block : trace.held_blocks) {
    if (block.process != loop.process || block.gpu != loop.gpu) continue;
    const std::size_t from = moment_after(block.span.start);
    const std::size_t until = block.is_released ? moment_after(block.span.end) : times.size();
    const Index user = from < until ? frames.line(block.frame) : kNone;
    if (user == kNone) continue;
    LineLevels& line = lines[user];
    line.changes.resize(times.size());
    line.kept.resize(times.size());
    const auto bytes = static_cast<double>(block.bytes);
    line.changes[from] += bytes;
    if (until < times.size()) {
      line.changes[until] -= bytes;
    } else {
      line.kept[from] += bytes;
    }
  }
  for (const auto& [frame, line] : lines) {
    std::optional<MemoryGrowth> growth = growth_of(line, moments.stride);
    if (!growth) continue;
    growth->frame = frame;
    growth->process = loop.process;
    growth->gpu = loop.gpu;
    growth->example = moments.last_op;
    all.push_back(*growth);
  }
}

}  // namespace

std::vector<MemoryGrowth> memory_growth(const Trace& trace, const FrameFacts& frames,
                                        const Steps& steps) {
  std::vector<MemoryGrowth> all;
  if (trace.held_blocks.empty()) return all;
  for (const Loop& loop : steps.loops) {
    // One without kernels sets up, as when weights are loaded, and is meant to keep its memory.
    if (loop.launches > 0) add_growth(trace, frames, loop, all);
  }
  return all;
}

}  // namespace gprof::analyzer
