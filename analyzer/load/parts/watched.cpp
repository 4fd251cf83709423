#include "analyzer/load/parts/watched.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace gprof::analyzer {
namespace {

// Work that begins so long after its call had to wait for something.
constexpr Time kLongestTimeToStart = 1'000'000;
// And work that begins so soon after other work has ended waited for that.
constexpr Time kLongestHandOver = 50'000;

// What a window's own GPU work shows of the work around it, which has no records.
class WindowWork {
 public:
  void add(const GpuOp& op, Time called) {
    ends_.push_back(op.span.end);
    if (op.span.start >= last_.start) last_ = op.span;
    First& first = firsts_.try_emplace(op.stream, First{op.span.start, called}).first->second;
    if (op.span.start < first.start) first = {op.span.start, called};
  }

  // When the work from before the window had ended, or nothing if that can't be told.
  std::optional<Time> end_of_earlier_work(std::optional<Time> seen_at_rest) {
    std::ranges::sort(ends_);
    std::optional<Time> end = seen_at_rest;
    for (const auto& [stream, first] : firsts_)
      end = std::min(end.value_or(first.start), first.start);
    // One stream may run at once, while another has much to do first.
    for (const auto& [stream, first] : firsts_) {
      const auto later = std::ranges::upper_bound(ends_, first.start);
      const bool follows_own = later != ends_.begin() && first.start - later[-1] < kLongestHandOver;
      if (first.start - first.called > kLongestTimeToStart && !follows_own &&
          first.called < seen_at_rest.value_or(INT64_MAX)) {
        end = std::max(*end, std::min(first.start, seen_at_rest.value_or(INT64_MAX)));
      }
    }
    return end;
  }

  // Of the work that began last, and so not of a kernel that runs for ever.
  [[nodiscard]] Time end() const { return last_.end; }

 private:
  struct First {
    Time start;
    Time called;
  };

  std::map<Index, First> firsts_;  // by stream
  std::vector<Time> ends_;
  Span last_;
};

}  // namespace

// The host may be far ahead of the GPU. So when a window opens, the GPU may be at work that has no
// records, and the window's own work runs on after it has closed.
void fit_to_windows(Part& part) {
  // Their ends, and the releases, came while nothing was recorded.
  std::erase_if(part.nvtx.ranges, [](const Range& range) { return range.unclosed; });
  part.allocations.clear();
  if (part.windows.empty()) return;

  std::ranges::sort(part.windows, {}, &format::WindowInfo::start);
  const auto window_at = [&](std::uint64_t time) {
    const auto later = std::ranges::upper_bound(part.windows, time, {}, &format::WindowInfo::start);
    return std::max<std::ptrdiff_t>(later - part.windows.begin() - 1, 0);
  };
  std::unordered_map<std::uint32_t, Time> call_ends;
  for (const ApiCall& call : part.calls) call_ends[call.correlation] = call.span.end;
  // The record of a long kernel may come in a later window than its call, which may be gone.
  std::erase_if(part.ops, [&](const GpuOp& op) {
    return op.span.valid() &&
           static_cast<std::uint64_t>(op.span.start) < part.windows.front().start;
  });
  std::vector<WindowWork> work(part.windows.size());
  for (const GpuOp& op : part.ops) {
    if (!op.span.valid()) continue;
    const auto call = call_ends.find(op.call);
    work[window_at(op.span.start)].add(op, call != call_ends.end() ? call->second : op.span.start);
  }
  std::vector<std::optional<Time>> at_rest(part.windows.size());
  for (const format::GpuAtRest& rest : part.rests) {
    if (part.plausible(rest.time)) at_rest[window_at(rest.time)] = static_cast<Time>(rest.time);
  }

  std::vector<format::CaptureSwitch> switches;
  std::vector<Span> recorded(part.windows.size());
  for (const format::CaptureSwitch& change : part.switches) {
    Span& own = recorded[window_at(change.time)];
    (change.on ? own.start : own.end) = static_cast<Time>(change.time);
  }
  for (std::size_t at = 0; at < recorded.size(); ++at) {
    if (!recorded[at].valid()) continue;
    const std::optional<Time> start = part.windows[at].number == 0
                                          ? recorded[at].start
                                          : work[at].end_of_earlier_work(at_rest[at]);
    if (!start) continue;
    switches.push_back({static_cast<std::uint64_t>(*start), true});
    if (recorded[at].end == kNoTime) continue;  // it is still open
    switches.push_back(
        {static_cast<std::uint64_t>(std::max({recorded[at].end, work[at].end(), *start})), false});
  }
  part.switches = std::move(switches);
}

}  // namespace gprof::analyzer
