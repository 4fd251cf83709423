// Adds up idle slices by cause and line, to name the main ones.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analyzer/stats/host/idle_slices.h"

namespace gprof::analyzer {

inline constexpr auto kIdleCauses = static_cast<std::size_t>(IdleCause::kShortGaps) + 1;

class CauseTally {
 public:
  explicit CauseTally(const Trace& trace) : trace_(trace) {}

  // A negative time takes away from that cause at that line, down to 0.
  void add(const IdleSlice& slice, Time time);
  // Most time first. A line is named only if it has a fair part of its cause's time.
  [[nodiscard]] std::vector<MainCause> by_cause() const;

 private:
  const Trace& trace_;
  std::unordered_map<std::uint64_t, Time> stacks_;  // by cause, is_before_frame and frame
  std::map<std::pair<IdleCause, Index>, Time> workers_;
};

}  // namespace gprof::analyzer
