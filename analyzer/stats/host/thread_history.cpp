#include "analyzer/stats/host/thread_history.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gprof::analyzer {
namespace {

// A worker's samples are about so far apart, and a lone one stands for as long.
constexpr Time kSampleLength = 5'000'000;
constexpr Time kLeastPartOfAWait = 10;           // a line that explains one runs for a tenth of it
constexpr std::size_t kMostOtherSamples = 4096;  // to look at for one stretch

}  // namespace

ThreadHistory::ThreadHistory(const Trace& trace, const FrameFacts& frames)
    : trace_(trace),
      frames_(frames),
      calls_(trace.threads.size()),
      samples_(trace.threads.size()),
      processes_(trace.processes.size()) {
  // A report's memory peaks here, and a list that grows is held twice.
  std::vector<std::size_t> counts(calls_.size());
  for (const ApiCall& call : trace.calls) ++counts[call.thread];
  for (Index thread = 0; thread < calls_.size(); ++thread) calls_[thread].reserve(counts[thread]);

  std::vector<Time> reached(calls_.size());  // a thread's calls nearly always come in order
  std::vector<bool> is_unsorted(calls_.size());
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const ApiCall& call = trace.calls[index];
    if (!call.span.valid()) continue;
    calls_[call.thread].push_back(index);
    if (std::exchange(reached[call.thread], call.span.start) > call.span.start)
      is_unsorted[call.thread] = true;
  }
  for (Index thread = 0; thread < calls_.size(); ++thread) {
    if (is_unsorted[thread])
      std::ranges::sort(calls_[thread], {},
                        [&](Index call) { return trace.calls[call].span.start; });
  }
  for (const HostSample& sample : trace.samples) {
    std::span<const HostSample>& own = samples_[sample.thread];
    own = {own.empty() ? &sample : own.data(), &sample + 1};
  }
  find_main_threads();
  find_busy_samples();
}

void ThreadHistory::find_main_threads() {
  const auto claim = [&](Index thread) {
    const Thread& own = trace_.threads[thread];
    return std::tuple(own.child == 0, own.id == trace_.processes[own.process].info.pid,
                      calls_[thread].size());
  };
  for (Index thread = 0; thread < trace_.threads.size(); ++thread) {
    Index& main = processes_[trace_.threads[thread].process].main;
    if (main == kNone || claim(thread) > claim(main)) main = thread;
  }
}

void ThreadHistory::find_busy_samples() {
  using enum format::HostState;
  for (Index index = 0; index < trace_.samples.size(); ++index) {
    const HostSample& sample = trace_.samples[index];
    const bool waits = sample.state == kWaitsForGil || sample.state == kWaitsForLock ||
                       sample.state == kWaitsForPeer;
    if (!waits && frames_.line(sample.frame) != kNone)
      processes_[trace_.threads[sample.thread].process].busy.push_back(index);
  }
  for (ProcessThreads& process : processes_) {
    std::ranges::sort(process.busy, {}, [&](Index one) { return trace_.samples[one].span.start; });
    Time reached = 0;
    for (const Index one : process.busy) {
      reached = std::max(reached, trace_.samples[one].span.end);
      process.reached.push_back(reached);
    }
  }
}

std::span<const Index> ThreadHistory::calls_from(Index thread, Time time) const {
  const std::vector<Index>& own = calls_[thread];
  auto first = std::ranges::lower_bound(own, time, {},
                                        [&](Index one) { return trace_.calls[one].span.start; });
  while (first != own.begin() && trace_.calls[*(first - 1)].span.end > time) --first;
  return {first, own.end()};
}

const ApiCall* ThreadHistory::last_call(Index thread, Time time) const {
  const std::vector<Index>& own = calls_[thread];
  const std::size_t before = own.size() - calls_from(thread, time).size();
  return before == 0 ? nullptr : &trace_.calls[own[before - 1]];
}

std::span<const HostSample> ThreadHistory::samples_in(Index thread, Span span) const {
  const std::span<const HostSample> own = samples_[thread];
  const auto first = std::ranges::partition_point(
      own, [&](const HostSample& one) { return one.span.end <= span.start; });
  return {first, std::partition_point(first, own.end(), [&](const HostSample& one) {
            return one.span.start < span.end;
          })};
}

void ThreadHistory::add_others(Index thread, Span span, bool with_children,
                               std::map<Index, Time>& stacks) const {
  const ProcessThreads& process = processes_[trace_.threads[thread].process];
  const auto first = static_cast<std::size_t>(
      std::ranges::lower_bound(process.reached, span.start) - process.reached.begin());
  for (std::size_t at = first; at < std::min(process.busy.size(), first + kMostOtherSamples);
       ++at) {
    const HostSample& sample = trace_.samples[process.busy[at]];
    if (sample.span.start > span.end) break;
    if (sample.thread == thread || sample.span.end < span.start) continue;
    const bool is_child = trace_.threads[sample.thread].child != 0;
    if (is_child && !with_children) continue;
    // A thread that sleeps through the wait, as a progress bar's does, is not what holds it up.
    if (sample.state == format::HostState::kSleeping && !is_child &&
        sample.span.end - span.end > kSampleLength)
      continue;
    const Time shared =
        std::min(sample.span.end, span.end) - std::max(sample.span.start, span.start);
    add_capped(stacks[sample.frame], std::max(shared, std::min(kSampleLength, span.duration())));
  }
}

Index ThreadHistory::hottest_other(Index thread, Span span, bool with_children) const {
  std::map<Index, Time> stacks;
  add_others(thread, span, with_children, stacks);
  std::map<Index, Time> lines;
  Index hottest = kNone;
  Time most = span.duration() / kLeastPartOfAWait;
  for (const auto& [stack, time] : stacks) {
    Time& at_line = lines[frames_.line(stack)];
    add_capped(at_line, time);
    if (at_line > most) std::tie(most, hottest) = std::pair(at_line, stack);
  }
  return hottest;
}

}  // namespace gprof::analyzer
