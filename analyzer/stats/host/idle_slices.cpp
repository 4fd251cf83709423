#include "analyzer/stats/host/idle_slices.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "analyzer/model/large_tables.h"
#include "analyzer/stats/first_launch.h"
#include "analyzer/stats/host/gap_examiner.h"
#include "analyzer/stats/host/thread_history.h"

namespace gprof::analyzer {
namespace {

// Samples may miss so short a stretch before a call. It is then taken to lead up to that call.
constexpr Time kLongestLeadUp = 2'000'000;
// How far before and after it a sample speaks for its thread.
constexpr Time kSampleReach = 25'000'000;
// A busy machine holds the sampler up. Samples that agree speak for longer between them.
constexpr Time kReachInAgreement = 250'000'000;

IdleCause cause_of_state(format::HostState state, std::optional<IdleCause> activity) {
  using enum format::HostState;
  if (state == kCollecting) return IdleCause::kGarbageCollection;
  if (activity && activity != IdleCause::kHostCode) return *activity;
  if (state == kWaitsForGil) return IdleCause::kGil;
  if (state == kWaitsForLock) return activity.value_or(IdleCause::kLock);
  if (state == kWaitsForFile) return IdleCause::kFile;
  if (state == kWaitsForPeer) return IdleCause::kPeer;
  return state == kSleeping ? IdleCause::kSleep : IdleCause::kHostCode;
}

// Appends the observed parts of slices to those of one GPU.
class SliceWriter {
 public:
  SliceWriter(const SpanSet& observed, GpuSlices& gpu)
      : observed_(&observed), cursor_(observed), gpu_(&gpu) {}

  // What calls and ranges alone say of the gap that starts then, or null.
  const IdleGap* examined(Time start) {
    const std::size_t count = seeker_.count_until(
        gpu_->longest, start, [](const IdleGap& gap) { return gap.span.start; });
    return count > 0 && gpu_->longest[count - 1].span.start == start ? &gpu_->longest[count - 1]
                                                                     : nullptr;
  }

  void add(IdleSlice slice) {
    const Span whole = slice.span;
    if (whole.duration() <= 0) return;
    if (cursor_.covers(whole)) return append(slice);
    const std::vector<Span>& spans = observed_->spans();
    for (auto part = std::ranges::upper_bound(spans, whole.start, {}, &Span::end);
         part != spans.end() && part->start < whole.end; ++part) {
      slice.span = {std::max(whole.start, part->start), std::min(whole.end, part->end)};
      append(slice);
    }
  }

 private:
  void append(const IdleSlice& slice) {
    const auto likeness = [](const IdleSlice& one) {
      return std::tie(one.next, one.thread, one.frame, one.worker, one.cause, one.is_before_frame);
    };
    std::vector<IdleSlice>& slices = gpu_->slices;
    if (!slices.empty() && slices.back().span.end == slice.span.start &&
        likeness(slices.back()) == likeness(slice)) {
      slices.back().span.end = slice.span.end;
    } else {
      slices.push_back(slice);
    }
  }

  const SpanSet* observed_;
  SpanCursor cursor_;
  GpuSlices* gpu_;
  Seeker seeker_;
};

// Follows the thread that a GPU waited for through a gap: its calls, and its samples between them.
class GapCutter {
 public:
  GapCutter(const Trace& trace, const FrameFacts& frames, const CallCauses& causes)
      : trace_(trace),
        causes_(causes),
        loading_(loading_times(trace)),
        frames_(frames),
        history_(trace, frames_) {}

  void cut(Span gap, Index next, SliceWriter& out) {
    out_ = &out;
    next_ = next;
    examined_ = gap.duration() < kShortestExaminedGap ? nullptr : out.examined(gap.start);
    const GpuOp& op = trace_.ops[next];
    if (op.call == kNone || !trace_.calls[op.call].span.valid())
      return put({.span = gap, .cause = examined_ ? examined_->cause : IdleCause::kUnexplained});

    const ApiCall& call = trace_.calls[op.call];
    launch_frame_ = trace_.stack_of(call);
    const IdleSlice queued{.span = gap, .frame = trace_.stack_of(op), .cause = IdleCause::kQueued};
    if (call.span.end <= gap.start) return put(queued);
    IdleSlice launching{
        .span = gap, .thread = call.thread, .frame = launch_frame_, .cause = cause_of(op.call)};
    // A short gap goes whole to one cause, unless that would give the profiler's time to a line.
    if (gap.duration() < kShortestExaminedGap && launching.is_hosts()) {
      if (call.span.start > gap.start) launching.cause = IdleCause::kHostCode;
      return put(launching);
    }
    const Time returned = std::min(call.span.end, gap.end);
    const Index main = history_.main_thread(trace_.threads[call.thread].process);
    const bool is_new = history_.last_call(call.thread, gap.start) == nullptr;
    const bool serves =
        is_new || frames_.is_backward(launch_frame_) || frames_.line(launch_frame_) == kNone;
    follow(call.thread, {gap.start, returned}, serves && main != call.thread ? main : kNone);
    // Work takes a moment to reach the GPU. If it takes longer, it waits for something there.
    IdleSlice rest = gap.end - returned < kShortestExaminedGap ? launching : queued;
    rest.span = {returned, gap.end};
    put(rest);
  }

 private:
  [[nodiscard]] IdleCause cause_of(Index call) const {
    return causes_.of(trace_, call).value_or(IdleCause::kOtherCall);
  }

  // Neither stacks nor samples show a range's name, or what the driver does by itself.
  void put(IdleSlice slice) {
    using enum IdleCause;
    const IdleCause seen = examined_ == nullptr ? kUnexplained : examined_->cause;
    const bool is_plain = slice.cause == kHostCode || slice.cause == kUnexplained;
    if ((seen == kHostRange && is_plain) ||
        (seen == kUnifiedMemory && (is_plain || slice.cause == kQueued)) ||
        ((seen == kLoading || seen == kContext) && slice.cause == kQueued)) {
      slice.cause = seen;
    }
    slice.next = next_;
    out_->add(slice);
  }

  // Unless `master` is kNone, the thread only does what that one hands it, as autograd's does,
  // or may not even have been started yet.
  void follow(Index thread, Span span, Index master) {
    Time reached = span.start;
    for (const Index index : history_.calls_from(thread, span.start)) {
      const ApiCall& call = trace_.calls[index];
      if (call.span.start >= span.end) break;
      if (call.span.end <= reached) continue;
      const Index frame = trace_.stack_of(call);
      if (call.span.start > reached)
        between_calls(thread, {reached, call.span.start}, frame == kNone ? launch_frame_ : frame,
                      master);
      const Span inside{std::max(reached, call.span.start), std::min(call.span.end, span.end)};
      in_call({.span = inside, .thread = thread, .frame = frame, .cause = cause_of(index)});
      reached = inside.end;
    }
    if (reached < span.end) between_calls(thread, {reached, span.end}, launch_frame_, master);
  }

  // Lazy loading lies inside other calls.
  void in_call(IdleSlice slice) {
    const std::vector<Span>& loads = loading_[slice.thread].spans();
    for (auto load = std::ranges::upper_bound(loads, slice.span.start, {}, &Span::end);
         load != loads.end() && load->start < slice.span.end; ++load) {
      IdleSlice part = slice;
      part.span.end = std::max(slice.span.start, load->start);
      put(part);
      part.span = {part.span.end, std::min(slice.span.end, load->end)};
      part.cause = IdleCause::kLoading;
      put(part);
      slice.span.start = part.span.end;
    }
    put(slice);
  }

  // `upcoming` is the stack of the call that follows.
  void between_calls(Index thread, Span span, Index upcoming, Index master) {
    const IdleSlice unseen{.thread = thread,
                           .frame = upcoming,
                           .cause = frames_.activity(upcoming) == IdleCause::kCompiling
                                        ? IdleCause::kCompiling
                                        : IdleCause::kHostCode};
    const ApiCall* last = history_.last_call(thread, span.start);
    const Index previous = last == nullptr ? kNone : trace_.stack_of(*last);
    std::span<const HostSample> samples = history_.samples_in(thread, span);
    if (samples.size() == 1 && passes_over(samples.front(), span, previous, upcoming)) samples = {};
    if (samples.empty() && master != kNone) {
      const ApiCall* masters = history_.last_call(master, span.end);
      if (masters != nullptr && (last == nullptr || masters->span.start > last->span.start))
        return follow(master, span, kNone);
    }
    if (const HostSample* like = stand_in(samples, span, previous, upcoming))
      return put_sampled(*like, span, unseen, span.duration(), kNone);
    Time reached = span.start;
    Time reach = kSampleReach;
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const Span seen = samples[at].span;
      const bool is_last = at + 1 == samples.size();
      const Time limit =
          is_last ? span.end : seen.end + (samples[at + 1].span.start - seen.end) / 2;
      const Time start = std::max(reached, seen.start - reach);
      reach = !is_last && agree(samples[at], samples[at + 1]) ? kReachInAgreement : kSampleReach;
      const Span own{start, std::max(start, limit - std::max<Time>(0, limit - seen.end - reach))};
      put_unseen(unseen, {reached, start}, span.duration(), master);
      put_sampled(samples[at], own, unseen, span.duration(), master);
      reached = own.end;
    }
    put_unseen(unseen, {reached, span.end}, span.duration(), master);
  }

  [[nodiscard]] bool agree(const HostSample& one, const HostSample& other) const {
    return frames_.line(one.frame) == frames_.line(other.frame) &&
           cause_of_state(one.state, frames_.activity(one.frame)) ==
               cause_of_state(other.state, frames_.activity(other.frame));
  }

  // Samples that find a thread in the same call, step after step, are stored as one. It says
  // nothing of the code between those calls, which they all missed.
  [[nodiscard]] bool passes_over(const HostSample& sample, Span span, Index previous,
                                 Index upcoming) const {
    const Index line = frames_.line(sample.frame);
    return sample.span.start < span.start && sample.span.end > span.end && line != kNone &&
           line == frames_.line(previous) && line != frames_.line(upcoming);
  }

  // For a stretch without samples, the last one from a stretch of about its length between the same
  // two calls. So code that runs in every step gets its whole time, however seldom it is sampled.
  const HostSample* stand_in(std::span<const HostSample> samples, Span span, Index previous,
                             Index upcoming) {
    const Time length = span.duration();
    if (trace_.samples.empty() || length < kShortestExaminedGap || length > 2 * kSampleReach)
      return nullptr;
    const auto scale = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
    if (!samples.empty()) {
      const auto middle = std::find_if(
          samples.begin(), samples.end() - 1,
          [&](const HostSample& one) { return one.span.end >= span.start + length / 2; });
      if (frames_.line(middle->frame) != kNone) recent_[{previous, upcoming, scale}] = &*middle;
      return nullptr;
    }
    for (const int near : {scale, scale + 1, scale - 1}) {
      if (const auto found = recent_.find({previous, upcoming, near}); found != recent_.end())
        return found->second;
    }
    return nullptr;
  }

  // `stretch` is the whole time between the two calls.
  void put_unseen(IdleSlice slice, Span span, Time stretch, Index master) {
    if (span.duration() <= 0) return;
    // A thread is sampled only once it is known to make calls.
    if (stretch > kLongestLeadUp && master != kNone) return follow(master, span, kNone);
    slice.span = span;
    if (stretch > kLongestLeadUp) {
      slice.cause = IdleCause::kUnexplained;
      slice.is_before_frame = true;
    }
    put(slice);
  }

  void put_sampled(const HostSample& sample, Span span, IdleSlice slice, Time stretch,
                   Index master) {
    using enum format::HostState;
    const bool has_line = frames_.line(sample.frame) != kNone;
    const bool waits = sample.state != kRunning && sample.state != kCollecting &&
                       sample.state != kUnknown && sample.state != kWaitsForFile;
    if (!has_line && sample.state == kUnknown) return put_unseen(slice, span, stretch, master);
    if (!has_line && waits && sample.state != kWaitsForGil && master != kNone)
      return follow(master, span, kNone);
    slice.span = span;
    slice.cause = cause_of_state(sample.state, frames_.activity(sample.frame));
    if (has_line) {
      slice.frame = sample.frame;
    } else {
      slice.is_before_frame = stretch > kLongestLeadUp && master == kNone;
    }
    const bool waits_outside = slice.cause == IdleCause::kDataLoader ||
                               slice.cause == IdleCause::kPeer || slice.cause == IdleCause::kLock;
    if (waits && (waits_outside || slice.cause == IdleCause::kGil))
      slice.worker = history_.hottest_other(sample.thread, span, waits_outside);
    put(slice);
  }

  const Trace& trace_;
  const CallCauses& causes_;
  std::vector<SpanSet> loading_;  // by thread
  const FrameFacts& frames_;
  ThreadHistory history_;
  std::map<std::tuple<Index, Index, int>, const HostSample*> recent_;  // for stand_in()

  // Of the gap being cut.
  SliceWriter* out_ = nullptr;
  Index next_ = kNone;
  Index launch_frame_ = kNone;
  const IdleGap* examined_ = nullptr;
};

}  // namespace

std::span<const IdleSlice> IdleSlices::during(Index gpu, Span span) const {
  if (gpu >= gpus.size() || !span.valid()) return {};
  const std::vector<IdleSlice>& own = gpus[gpu].slices;
  const auto first = std::ranges::partition_point(
      own, [&](const IdleSlice& slice) { return slice.span.end <= span.start; });
  return {first, std::partition_point(first, own.end(), [&](const IdleSlice& slice) {
            return slice.span.start < span.end;
          })};
}

IdleSlices idle_slices(const Trace& trace, const FrameFacts& frames, const SpanSet& observed) {
  IdleSlices all{std::vector<GpuSlices>(trace.gpus.size()), CallCauses(trace)};
  if (!trace.has_true_starts() || trace.is_untimed()) return all;
  all.gpus = examine_gaps(trace, all.calls, observed);
  for (const Context& context : trace.contexts) {
    const Process& process = trace.processes[context.process];
    if (process.has_stacks || process.has_samples) all.gpus[context.gpu].is_whole = true;
  }
  std::vector<SliceWriter> writers;
  for (GpuSlices& gpu : all.gpus) {
    SliceWriter& out = writers.emplace_back(observed, gpu);
    if (gpu.is_whole) {
      make_room(gpu.slices, gpu.gaps + gpu.gaps / 4);
      continue;
    }
    for (const IdleGap& gap : gpu.longest)
      out.add({.span = gap.span, .next = trace.find(gap.next), .cause = gap.cause});
  }
  if (std::ranges::none_of(all.gpus, &GpuSlices::is_whole)) return all;

  GapCutter cutter(trace, frames, all.calls);
  for_each_inner_gap(trace, [&](Index gpu, Span gap, Index next) {
    if (all.gpus[gpu].is_whole) cutter.cut(gap, next, writers[gpu]);
  });
  return all;
}

}  // namespace gprof::analyzer
