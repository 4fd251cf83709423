// Each thread's calls and samples in time order, and what the threads beside it ran.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analyzer/stats/host/frame_facts.h"

namespace gprof::analyzer {

class ThreadHistory {
 public:
  // O(calls + samples), but for sorting.
  ThreadHistory(const Trace& trace, const FrameFacts& frames);

  // Positions in Trace::calls, from the first call that ends after `time`. O(log n).
  [[nodiscard]] std::span<const Index> calls_from(Index thread, Time time) const;
  // Its last call that had ended by then, or null.
  [[nodiscard]] const ApiCall* last_call(Index thread, Time time) const;
  // Those that were taken within `span`. O(log n).
  [[nodiscard]] std::span<const HostSample> samples_in(Index thread, Span span) const;
  // The thread that the process began with, or else the one with most calls.
  [[nodiscard]] Index main_thread(Index process) const { return processes_[process].main; }

  // Adds how long the other threads of the process were busy in each of the user's stacks. Those
  // of its children count only `with_children`.
  void add_others(Index thread, Span span, bool with_children, std::map<Index, Time>& stacks) const;
  // One of those stacks that has the hottest line, or kNone.
  [[nodiscard]] Index hottest_other(Index thread, Span span, bool with_children) const;

 private:
  struct ProcessThreads {
    Index main = kNone;
    std::vector<Index> busy;    // samples in the user's code that wait for no thread, by start
    std::vector<Time> reached;  // the latest end up to each of those
  };

  void find_main_threads();
  void find_busy_samples();

  const Trace& trace_;
  const FrameFacts& frames_;
  std::vector<std::vector<Index>> calls_;             // by thread
  std::vector<std::span<const HostSample>> samples_;  // by thread
  std::vector<ProcessThreads> processes_;
};

}  // namespace gprof::analyzer
