#include "analyzer/load/parts/watched.h"

#include <algorithm>

namespace gprof::analyzer {

// The host may be far ahead of the GPU. So when a window opens, the GPU may be at work that has no
// records, and the window's own work runs on after it has closed.
void fit_to_windows(Part& part) {
  std::ranges::sort(part.windows, {}, &format::WindowInfo::start);
  const auto window_at = [&](std::uint64_t time) {
    const auto later = std::ranges::upper_bound(part.windows, time, {}, &format::WindowInfo::start);
    return std::max<std::ptrdiff_t>(later - part.windows.begin() - 1, 0);
  };
  std::vector<Span> work(part.windows.size());
  for (const GpuOp& op : part.ops) {
    if (!op.span.valid()) continue;
    Span& own = work[window_at(op.span.start)];
    own = own.joined(op.span);
  }
  for (format::CaptureSwitch& change : part.switches) {
    const auto window = window_at(change.time);
    if (!work[window].valid()) continue;
    if (!change.on) {
      change.time = std::max<std::uint64_t>(change.time, work[window].end);
    } else if (part.windows[window].number > 0) {
      change.time = work[window].start;
    }
  }
  // Their ends, and the releases, came while nothing was recorded.
  std::erase_if(part.nvtx.ranges, [](const Range& range) { return range.unclosed; });
  part.allocations.clear();
}

}  // namespace gprof::analyzer
