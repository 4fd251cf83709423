#include "analyzer/present/stacks/stretches.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/present/stacks/own_idle_time.h"
#include "analyzer/stats/host/idle_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr Time kLongestGapInSamples = 50'000'000;
constexpr Time kShortestIdleStretch = 50'000;  // a launch-bound run has a shorter one per launch
constexpr std::size_t kMostCallers = 10;

// user_frame() of each frame.
std::vector<Index> user_frames(const Trace& trace) {
  std::vector<Index> found;
  found.reserve(trace.frames.size());
  for (const Frame& frame : trace.frames) {
    const Index outer = frame.caller == kNone ? kNone : found[frame.caller];
    found.push_back(frame.is_users ? static_cast<Index>(found.size()) : outer);
  }
  return found;
}

class StretchFinder {
 public:
  StretchFinder(const Trace& trace, const Analysis& analysis)
      : trace_(trace), analysis_(analysis), users_(user_frames(trace)) {}

  Stretches find() {
    add_steps();
    if (!trace_.frames.empty()) add_idle();
    add_samples();
    return std::move(found_);
  }

 private:
  using ByOwner = std::map<std::pair<Index, Index>, std::vector<Stretch>>;  // and process, first

  void keep(StretchKind kind, ByOwner& drafts) {
    for (auto& [key, own] : drafts) {
      if (own.empty()) continue;
      const auto first = static_cast<Index>(found_.all.size());
      found_.all.insert(found_.all.end(), own.begin(), own.end());
      found_.runs.push_back(
          StretchRun{kind, key.first, key.second, first, static_cast<Index>(found_.all.size())});
      own = std::vector<Stretch>();
    }
  }

  [[nodiscard]] Index user_of(Index frame) const { return frame == kNone ? kNone : users_[frame]; }

  void add_steps() {
    const std::vector<Loop>& loops = analysis_.steps.loops;
    if (loops.empty()) return;
    std::vector<bool> loaded(trace_.processes.size());
    std::size_t missing = loaded.size();
    for (auto op = trace_.ops.begin(); op != trace_.ops.end() && missing > 0; ++op) {
      const Index process = trace_.context_of(*op).process;
      if (!loaded[process]) --missing;
      loaded[process] = true;
    }
    ByOwner drafts;
    for (Index loop = 0; loop < loops.size(); ++loop) {
      if (!loaded[loops[loop].process]) continue;
      std::vector<Stretch>& own = drafts[{loops[loop].process, loops[loop].gpu}];
      Index number = 0;
      for (const Step& step : loops[loop].steps) own.push_back(Stretch{step.span, loop, number++});
      std::ranges::stable_sort(own, {}, [](const Stretch& step) { return step.span.start; });
    }
    keep(StretchKind::kStep, drafts);
  }

  // Slices in a row with one cause and one line are one stretch, with the stack of the longest.
  void add_idle() {
    constexpr std::size_t kManyOps = 1'000'000;
    const Time shortest_gap = trace_.ops.size() > kManyOps ? kShortestIdleStretch : 0;
    ByOwner drafts;
    for (const std::vector<IdleSlice>& slices : own_idle_time(trace_, shortest_gap).slices) {
      for (auto slice = slices.begin(); slice != slices.end();) {
        const IdleSlice* longest = &*slice;
        Span span = slice->span;
        while (++slice != slices.end() && slice->span.start == span.end &&
               slice->cause == longest->cause &&
               user_of(slice->blamed()) == user_of(longest->blamed())) {
          span.end = slice->span.end;
          if (slice->span.duration() > longest->span.duration()) longest = &*slice;
        }
        if (span.duration() < kShortestIdleStretch) continue;
        const Context& context = trace_.context_of(trace_.ops[longest->next]);
        drafts[{context.process, context.gpu}].push_back(
            Stretch{span, longest->blamed(), static_cast<Index>(longest->cause), StretchKind::kIdle,
                    longest->worker});
      }
    }
    keep(StretchKind::kIdle, drafts);
  }

  // The user's frames, outermost first. Of a deep stack, the outer ones and the innermost.
  const std::vector<Index>& callers_of(Index user) {
    const auto [entry, is_new] = callers_.try_emplace(user);
    std::vector<Index>& callers = entry->second;
    if (!is_new) return callers;
    for (Index at = user; at != kNone; at = user_of(trace_.frames[at].caller)) {
      callers.push_back(at);
    }
    if (callers.size() > kMostCallers) {
      callers.erase(callers.begin() + 1, callers.end() - (kMostCallers - 1));
    }
    callers = std::vector<Index>(callers.rbegin(), callers.rend());
    return callers;
  }

  // A sample speaks for its thread up to halfway to the next, unless that is far off.
  [[nodiscard]] Span reach_of(std::size_t at) const {
    const std::vector<HostSample>& samples = trace_.samples;
    const auto border = [&](std::size_t next, Time otherwise) {
      if (next == 0 || next == samples.size()) return otherwise;
      const HostSample& last = samples[next - 1];
      const Time gap = samples[next].span.start - last.span.end;
      const bool joins =
          last.thread == samples[next].thread && last.span.valid() && gap <= kLongestGapInSamples;
      return joins ? last.span.end + gap / 2 : otherwise;
    };
    return {border(at, samples[at].span.start), border(at + 1, samples[at].span.end)};
  }

  // A library's helper, which makes no CUDA call and runs none of the user's code, is left out. Any
  // other thread without calls, such as a data loader's, gets only the innermost of its callers.
  void add_samples() {
    if (trace_.samples.empty()) return;
    std::vector<bool> has_calls(trace_.threads.size());
    for (const ApiCall& call : trace_.calls) has_calls[call.thread] = true;
    std::vector<bool> matters = has_calls;
    for (const HostSample& sample : trace_.samples) {
      if (user_of(sample.frame) != kNone) matters[sample.thread] = true;
    }
    ByOwner drafts;
    std::vector<std::size_t> open;   // the callers of the last sample
    std::pair<Index, Time> reached;  // its thread and its end
    for (std::size_t at = 0; at < trace_.samples.size(); ++at) {
      const HostSample& sample = trace_.samples[at];
      if (!sample.span.valid() || !matters[sample.thread]) continue;
      std::vector<Stretch>& own = drafts[{trace_.threads[sample.thread].process, sample.thread}];
      const Span span = reach_of(at);
      if (reached != std::pair(sample.thread, span.start)) open.clear();
      reached = {sample.thread, span.end};
      std::span<const Index> callers = callers_of(user_of(sample.frame));
      if (!has_calls[sample.thread] && !callers.empty()) callers = callers.last(1);
      std::size_t same = 0;
      while (same < std::min(open.size(), callers.size()) &&
             own[open[same]].subject == callers[same]) {
        own[open[same++]].span.end = span.end;
      }
      open.resize(same);
      for (const Index caller : callers.subspan(same)) {
        open.push_back(own.size());
        own.push_back(Stretch{span, caller, 0, StretchKind::kCaller});
      }
      if (callers.empty() || callers.back() != sample.frame ||
          sample.state != format::HostState::kRunning) {
        own.push_back(
            Stretch{span, sample.frame, static_cast<Index>(sample.state), StretchKind::kSample});
      }
    }
    keep(StretchKind::kSample, drafts);
  }

  const Trace& trace_;
  const Analysis& analysis_;
  std::vector<Index> users_;
  std::map<Index, std::vector<Index>> callers_;
  Stretches found_;
};

}  // namespace

Stretches find_stretches(const Trace& trace, const Analysis& analysis) {
  return StretchFinder(trace, analysis).find();
}

std::string stretch_name(const Trace& trace, const Analysis& analysis, const Stretch& stretch) {
  if (stretch.kind == StretchKind::kStep) {
    const StepKind kind = analysis.steps.loops[stretch.subject].steps[stretch.detail].kind;
    return std::string(step_in_words(kind)) + " " + format_count(stretch.detail);
  }
  if (stretch.kind == StretchKind::kIdle) {
    return cause_in_words(static_cast<IdleCause>(stretch.detail));
  }
  if (stretch.kind == StretchKind::kSample) {
    const auto state = static_cast<format::HostState>(stretch.detail);
    const bool runs = state == format::HostState::kRunning || state == format::HostState::kUnknown;
    if (!runs || stretch.subject == kNone) return std::string(state_in_words(state));
  }
  return brief_name(trace, trace.frames[stretch.subject]);
}

std::string_view title_of(StretchKind kind) {
  constexpr std::array kTitles = {"Steps", "Idle", "Host stack", "Host stack"};
  return kTitles[static_cast<std::size_t>(kind)];
}

std::string_view step_in_words(StepKind kind) {
  if (kind == StepKind::kWarmUp) return "warm-up step";
  return kind == StepKind::kSlow ? "slow step" : "step";
}

std::string_view state_in_words(format::HostState state) {
  constexpr std::array kStates = {"unknown",
                                  "running",
                                  "collecting garbage",
                                  "waiting for the GIL",
                                  "waiting for a lock",
                                  "waiting for a file",
                                  "waiting for a pipe, a socket or a child",
                                  "sleeping"};
  const auto position = static_cast<std::size_t>(state);
  return kStates[position < kStates.size() ? position : 0];
}

}  // namespace gprof::analyzer
