#include "analyzer/compare/run_load.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "analyzer/stats/call_kinds.h"
#include "analyzer/stats/first_launch.h"
#include "analyzer/stats/ranks/collective_launches.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer::compare {
namespace {

// The driver stages a pageable copy up to this size at once, and the GPU then waits for no host.
constexpr std::uint64_t kLargestStagedCopy = 64 << 10;
// Starting a copy takes about as long as moving so many bytes.
constexpr double kBytesLikeOneCopy = 32 << 10;
constexpr std::size_t kLongestGaps = 8;
// Beyond this a stretch varies no more for being longer, but with the host's speed as a whole.
constexpr double kLongestUnsteadyStretch = 50e6;

bool begins_in(Span work, Span part) {
  return work.start >= part.start && work.start < part.end;
}

bool is_paced_by_host(const Transfer& copy) {
  const auto is_paged = [](format::MemoryKind kind) {
    return kind == format::MemoryKind::kPageable || kind == format::MemoryKind::kManaged;
  };
  return copy.bytes > kLargestStagedCopy && (is_paged(copy.source) || is_paged(copy.destination));
}

// The ends of the calls by which the program itself loaded code or made a context, in order. The
// runtime's lazy loading shares its correlation id with the launch that follows.
std::vector<Time> ends_of_own_loads(const Trace& trace) {
  const std::vector<CallKind> kinds = call_kinds(trace);
  std::vector<Time> ends;
  for (std::size_t row = 0; row < trace.calls.size(); ++row) {
    const ApiCall& call = trace.calls[row];
    if (!call.span.valid()) continue;
    if (kinds[call.name] == CallKind::kCreateContext) ends.push_back(call.span.end);
    if (kinds[call.name] != CallKind::kLoadCode) continue;
    const bool is_lazy =
        row + 1 < trace.calls.size() && trace.calls[row + 1].correlation == call.correlation;
    if (!is_lazy) ends.push_back(call.span.end);
  }
  std::ranges::sort(ends);
  return ends;
}

SpanSet time_not_loading(const Trace& trace, const SpanSet& observed) {
  std::vector<Span> spans;
  for (const SpanSet& thread : loading_times(trace)) {
    spans.insert(spans.end(), thread.spans().begin(), thread.spans().end());
  }
  return observed.without(SpanSet(std::move(spans)));
}

std::vector<Span> allocating_calls(const Trace& trace, Span work) {
  const std::vector<CallKind> kinds = call_kinds(trace);
  std::vector<Span> spans;
  for (const ApiCall& call : trace.calls) {
    const CallKind kind = kinds[call.name];
    if (kind >= CallKind::kAllocate && kind <= CallKind::kFree && call.span.valid() &&
        begins_in(call.span, work)) {
      spans.push_back(call.span);
    }
  }
  return spans;
}

void add_gaps(const Trace& trace, Span work, WorkSpan& span) {
  const SpanSet observed = observed_time(trace);
  const SpanSet running = time_not_loading(trace, observed);
  std::vector<Span> allocations = allocating_calls(trace, work);
  span.allocations += allocations.size();
  const SpanSet the_rest = running.without(SpanSet(std::move(allocations)));
  const std::vector<Time> loads = ends_of_own_loads(trace);
  SpanCursor in_observed(observed);
  SpanCursor in_running(running);
  SpanCursor in_the_rest(the_rest);
  Seeker seeker;
  std::priority_queue<Time, std::vector<Time>, std::greater<>> longest;
  for_each_gap(trace, [&](Span gap, Index next) {
    if (next == kNone || gap.end <= work.start || gap.end > work.end) return;
    const Time whole = in_observed.overlap(gap);
    // What leads up to such a load is taken for compiling or starting up, which caches shorten.
    const std::size_t loaded = seeker.count_until(loads, gap.end, std::identity());
    if (loaded > 0) gap.start = std::max(gap.start, loads[loaded - 1]);
    const Time idle = in_running.overlap(gap);
    span.loading += static_cast<double>(whole - idle);
    const Time rest = in_the_rest.overlap(gap);
    span.allocating += static_cast<double>(idle - rest);
    longest.push(rest);
    if (longest.size() <= kLongestGaps) return;
    span.other_gaps.add(longest.top());
    longest.pop();
  });
  for (; !longest.empty(); longest.pop()) span.longest_gaps.add(longest.top());
  span.loads += loads.end() - std::ranges::upper_bound(loads, work.start);
}

}  // namespace

void Stretches::add(Time stretch) {
  const double unsteady = std::min(static_cast<double>(stretch), kLongestUnsteadyStretch);
  total += static_cast<double>(stretch);
  squares += unsteady * unsteady;
  longest = std::max(longest, static_cast<double>(stretch));
}

void Stretches::add(const Stretches& others, double times) {
  total += others.total * times;
  squares += others.squares * times;
  longest = std::max(longest, others.longest);
}

void CopyLoad::add(const CopyLoad& others, double times) {
  time.add(others.time, times);
  count += others.count * times;
  bytes += others.bytes * times;
  sharing += others.sharing * times;
}

double CopyLoad::work(bool knows_bytes) const {
  return count * kBytesLikeOneCopy + (knows_bytes ? bytes : 0);
}

void RunLoad::add(const Trace& group, const Renumbering& places, Time shift, Span part) {
  if (part == kWholeRun) add_launch_calls(group);
  add_copies(group, part);
  add_work(group, places, shift, part);
}

void RunLoad::add_launch_calls(const Trace& group) {
  constexpr std::size_t kMostBins = 1 << 16;
  const std::vector<CallKind> kinds = call_kinds(group);
  std::vector<Time> times;
  for (const ApiCall& call : group.calls) {
    if (kinds[call.name] == CallKind::kLaunch && call.span.valid())
      times.push_back(group.own_time(call));
  }
  launch_calls_.coarsen_to(kMostBins);
  launch_calls_.add(Distribution(std::move(times)));
}

void RunLoad::add_copies(const Trace& group, Span part) {
  struct LastToEnd {
    Time end = 0;
    CopyLoad* load = nullptr;
  };
  std::vector<LastToEnd> each_gpu(group.gpus.size());
  for (const GpuOp& op : group.ops) {
    if (op.kind != OpKind::kCopy || !op.span.valid() || !begins_in(op.span, part)) continue;
    const Transfer& copy = group.transfers[op.detail];
    CopyLoad& load = copies_[{copy.kind, is_paced_by_host(copy)}];
    load.time.add(op.span.duration());
    load.count += static_cast<double>(group.count_of(op));
    load.bytes += static_cast<double>(copy.bytes);
    if (!group.has_true_starts() || group.has_only_totals()) continue;
    LastToEnd& other = each_gpu[group.context_of(op).gpu];
    if (other.end > op.span.start) {
      const auto together = static_cast<double>(std::min(other.end, op.span.end) - op.span.start);
      load.sharing += together / 2;
      other.load->sharing += together / 2;
    }
    if (op.span.end > other.end) other = {op.span.end, &load};
  }
}

void RunLoad::add_work(const Trace& group, const Renumbering& places, Time shift, Span part) {
  Frontier any_gpu;
  std::vector<Frontier> each_gpu(group.gpus.size());
  Span work;
  for (const GpuOp& op : group.ops) {
    const auto busy = static_cast<double>(
        is_timed(op) ? each_gpu[group.context_of(op).gpu].advance(op.span).duration() : 0);
    busy_in_all_ += busy;
    if (!begins_in(op.span, part)) continue;
    busy_in_part_ += busy;
    if (op.kind == OpKind::kMemset) ++span_.memsets;
    if (is_timed(op)) {
      timed_ += static_cast<double>(group.work_of(op).duration());
      span_.busy += static_cast<double>(any_gpu.advance(op.span).duration());
      work = work.joined(op.span);
    } else if (op.kind == OpKind::kKernel) {
      // A launch without a true time still kept its GPU busy.
      const auto estimate = static_cast<double>(
          analysis_.shape_medians[places.shapes[group.shape_of(op)]].value_or(0));
      span_.busy += estimate;
      span_.busy_by_gpu += estimate;
    }
  }
  if (!work.valid()) return;
  ++span_.groups;
  const bool is_to_the_end = part.end == kWholeRun.end;
  add_gaps(group, {work.start, is_to_the_end ? work.end : part.end}, span_);
  const std::vector<Participant> ranks = collective_launches(group);
  for (const Participant& rank : ranks) {
    const auto share_of_group = [&](const CollectiveLaunch& launch) {
      return launch.exposed / std::ssize(ranks);
    };
    bool is_first = true;
    for (const CollectiveLaunch& launch : rank.launches) {
      if (!begins_in(launch.span, part)) continue;
      if (std::exchange(is_first, false)) {
        span_.first_collectives += static_cast<double>(share_of_group(launch));
      } else {
        span_.collectives.add(share_of_group(launch));
      }
    }
  }
  // While only other groups worked.
  if (ranks.empty() && part == kWholeRun)
    span_.longest_gaps.add(work.start + shift - analysis_.times.work.start);
  if (is_to_the_end) span_.longest_gaps.add(analysis_.times.work.end - work.end - shift);
}

std::optional<WorkSpan> RunLoad::work_span() const {
  const bool is_laid_out = job_.coverage.placement == Placement::kEndToEnd;
  if (is_laid_out || job_.is_untimed() || span_.groups == 0) return std::nullopt;
  WorkSpan span = span_;
  double busy = 0;
  for (const GpuUse& gpu : analysis_.times.gpus) busy += static_cast<double>(gpu.busy);
  if (busy_in_part_ < busy_in_all_) busy = busy * busy_in_part_ / busy_in_all_;
  span.overlapped = std::max(timed_ - busy, 0.0);
  span.busy_by_gpu += busy;
  for (double* sum :
       {&span.busy, &span.collectives.total, &span.collectives.squares, &span.first_collectives,
        &span.loading, &span.allocating, &span.longest_gaps.total, &span.longest_gaps.squares,
        &span.other_gaps.total, &span.other_gaps.squares}) {
    *sum /= span_.groups;
  }
  return span;
}

}  // namespace gprof::analyzer::compare
