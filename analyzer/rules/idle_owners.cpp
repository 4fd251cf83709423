#include "analyzer/rules/idle_owners.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyzer/rules/run_facts.h"
#include "analyzer/stats/host/host_waits.h"

namespace gprof::analyzer {
namespace {

constexpr Time kSampleSlack = 10'000;  // between the host's clock and the GPU's
constexpr std::uint64_t kLeastDrains = 3;
constexpr std::uint64_t kLeastDrainsOutsideLoops = 20;
constexpr Time kLongestLeadOutsideLoops = 10'000'000;

// A host that had not waited would be ahead by the time that it waited, and the GPU would have work
// for that long. So a wait costs the idle time after it, up to its own length.
class DrainFinder {
 public:
  DrainFinder(const RunFacts& run, const Loop& loop, std::span<const HostWait> waits,
              std::span<Hold> holds, std::vector<bool>& owned)
      : run_(run), loop_(loop), owned_(owned) {
    waits_ = {std::ranges::lower_bound(waits, loop.steady.start, {},
                                       [](const HostWait& wait) { return wait.span.end; }),
              waits.end()};
    for (Hold& hold : holds) {
      for (const IdleSlice* slice : hold.slices) holds_[slice] = &hold;
    }
  }

  void add_gap(std::span<const IdleSlice> gap) {
    const Trace& trace = run_.trace;
    const Index row = gap.front().next;
    const GpuOp& next = trace.ops[row];
    if (next.call == kNone) return;
    if (!run_.is_judged(next)) return forget();  // an autotuner waits for its trials
    const Time launched = trace.calls[next.call].span.start;
    for (; !waits_.empty() && waits_.front().span.end <= gap.back().span.end;
         waits_ = waits_.subspan(1)) {
      const HostWait& wait = waits_.front();
      if (wait.span.end >= gap.front().span.start - kSampleSlack && wait.span.end <= launched)
        add_wait(wait, row);
    }
    if (last_ == nullptr || owned_[row]) return;
    const Transfer* copy = host_copy_of(trace, next);
    const bool stages = copy != nullptr && copy->bytes > kSmallCopyBytes;
    for (const IdleSlice& slice : gap) {
      if (slice.is_hosts() && !(stages && slice.cause == IdleCause::kCopyCall)) charge(slice);
    }
  }

  void forget() {
    last_ = nullptr;
    lead_ = 0;
  }

  void finish(std::vector<Drain>& all) const {
    for (const auto& [line, drain] : drains_) {
      if (drain.waits >= kLeastDrains) all.push_back(drain);
    }
  }

 private:
  void add_wait(const HostWait& wait, Index next) {
    const ApiCall& call = run_.trace.calls[wait.call];
    const Index stack = run_.trace.stack_of(call);
    const Index line = run_.frames.line(stack);
    if (line == kNone || run_.trace.frames[line].kind != format::FrameKind::kPython ||
        run_.trace.threads[call.thread].process != loop_.process ||
        run_.frames.activity(stack) == IdleCause::kCompiling) {
      return;
    }
    last_ = &drains_.try_emplace(line, Drain{.loop = &loop_, .stack = stack, .example = next})
                 .first->second;
    // A copy and the wait after it are one.
    if (std::exchange(last_gap_, next) != next || last_->waits == 0) ++last_->waits;
    const Time waited = run_.trace.own_time(wait.span, call.thread);
    last_->waited += waited;
    lead_ = std::min(lead_ + waited, std::max(waited, loop_.median));
  }

  void charge(const IdleSlice& slice) {
    const Time time = std::min(lead_, slice.span.duration());
    const auto held = holds_.find(&slice);
    if (held == holds_.end()) {
      last_->idle += time;
      lead_ -= time;
      if (2 * time > slice.span.duration()) owned_[slice.next] = true;
      return;
    }
    // Running ahead makes no loader faster, and hides no long pause.
    Hold& hold = *held->second;
    if (!hold.recurs || hold.cause == IdleCause::kDataLoader) return;
    last_->shared += time;
    lead_ -= time;
    if (2 * time > slice.span.duration()) hold.after_wait = last_->stack;
  }

  const RunFacts& run_;
  const Loop& loop_;
  std::vector<bool>& owned_;
  std::span<const HostWait> waits_;  // those still to come
  std::unordered_map<const IdleSlice*, Hold*> holds_;
  std::map<Index, Drain> drains_;  // by line
  Drain* last_ = nullptr;
  Index last_gap_ = kNone;
  Time lead_ = 0;
};

// Work need not repeat in steps for a line to wait again and again. Setting up copies and waits by
// turns, so only a wait that a kernel follows counts here.
void add_drains_outside_loops(const RunFacts& run, std::span<const HostWait> waits,
                              IdleOwners& owners) {
  const Trace& trace = run.trace;
  std::set<std::pair<Index, Index>> users;
  for (const Context& context : trace.contexts) users.emplace(context.gpu, context.process);
  for (const auto& [gpu, process] : users) {
    Loop whole;
    whole.gpu = gpu;
    whole.process = process;
    whole.steady = run.times.gpus[gpu].work;
    whole.median = kLongestLeadOutsideLoops;
    std::vector<Span> steady;
    for (const Loop* loop : run.loops) {
      if (loop->gpu == gpu && loop->process == process) steady.push_back(loop->steady);
    }
    DrainFinder drains(run, whole, waits, {}, owners.owned_gaps);
    const SpanSet outside = SpanSet({whole.steady}).without(SpanSet(std::move(steady)));
    for (const Span part : outside.spans()) {
      whole.steady = part;
      drains.forget();
      for_each_gap_of(trace, run.idle, whole, [&](std::span<const IdleSlice> gap) {
        const GpuOp& next = trace.ops[gap.front().next];
        if (!run.is_judged(next) ||
            gap.back().span.end - gap.front().span.start > kLongestLeadOutsideLoops)
          return drains.forget();
        if (next.kind == OpKind::kKernel) drains.add_gap(gap);
      });
    }
    std::vector<Drain> found;
    drains.finish(found);
    for (Drain& drain : found) {
      drain.loop = nullptr;
      if (drain.waits >= kLeastDrainsOutsideLoops) owners.drains.push_back(drain);
    }
  }
}

}  // namespace

IdleOwners idle_owners(const RunFacts& run) {
  if (run.trace.frames.empty()) return {};
  IdleOwners owners{.misses = graph_misses(run),
                    .owned_gaps = std::vector<bool>(run.trace.ops.size())};
  for (const GraphMiss& miss : owners.misses) {
    for (const Index op : miss.ops) owners.owned_gaps[op] = true;
  }
  const std::vector<HostWait> waits = host_waits(run.trace);
  for (const Loop* loop : run.loops) {
    std::vector<Hold> holds = host_holds(run, *loop);
    DrainFinder drains(run, *loop, waits, holds, owners.owned_gaps);
    for_each_gap_of(run.trace, run.idle, *loop,
                    [&](std::span<const IdleSlice> gap) { drains.add_gap(gap); });
    drains.finish(owners.drains);
    for (Hold& hold : holds) {
      for (const IdleSlice* slice : hold.slices) owners.owned_gaps[slice->next] = true;
      owners.holds.push_back(std::move(hold));
    }
  }
  add_drains_outside_loops(run, waits, owners);
  return owners;
}

}  // namespace gprof::analyzer
