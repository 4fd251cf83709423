// A watched job over the hours, from the summaries of its windows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// A summary lists so many kernels, and so many lines.
inline constexpr std::size_t kCostsInASummary = 12;

// The windows that a job's processes had at one time.
struct WatchedWindow {
  Span span;  // its end is only near the true one
  bool asked = false;
  bool is_first = false;       // of a process, and so with its start-up
  bool is_whole = false;       // its events are still in the trace
  std::uint64_t launches = 0;  // these two are sums
  Time kernel_time = 0;
  // The rest is of one process: of those that keep the usual step, the one whose GPU idles most.
  format::WindowSummary shown;

  [[nodiscard]] bool has_steps() const { return shown.steps > 0 && shown.steps_ns > 0; }
  [[nodiscard]] std::optional<double> busy_share() const;
  // The time that `shown.lines` are over.
  [[nodiscard]] double lines_time() const;
};

// Something that a mean step has more or less of in a slow window than in a fast one.
struct WindowChange {
  enum class Kind : std::uint8_t { kBusy, kIdle, kKernel, kLineWork, kLineIdle };

  Kind kind = Kind::kBusy;
  std::string kernel;  // its label
  std::optional<HostPlace> place;
  std::optional<Time> fast;  // unknown where it is too little to be in that summary
  std::optional<Time> slow;
  Time growth = 0;  // at least
};

struct WindowContrast {
  Index fast = 0;  // in History::windows
  Index slow = 0;
  std::vector<WindowChange> changes;  // none unless the steps differ by more than noise
};

struct History {
  std::vector<WatchedWindow> windows;  // by start; none unless the run was watched
  // Of the fastest and the slowest among the windows that run the same loop.
  std::optional<WindowContrast> contrast;
};

HostPlace place_of(const format::WindowCost& line);

History history_of(const Trace& trace);

}  // namespace gprof::analyzer
