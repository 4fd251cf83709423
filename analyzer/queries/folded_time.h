// A time axis with some spans taken out. Measuring can take a thousand times as long as the
// kernels it measures, so on the real axis they would all be specks.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// Conversions are O(log folds). With no folds they change nothing.
class FoldedTime {
 public:
  FoldedTime() = default;
  explicit FoldedTime(SpanSet folds);

  [[nodiscard]] const SpanSet& folds() const { return folds_; }

  // Every moment of one fold has the same folded time.
  [[nodiscard]] Time folded(Time real) const;
  // At a fold, that fold's end.
  [[nodiscard]] Time real(Time folded) const;

 private:
  SpanSet folds_;
  std::vector<Time> places_;  // the folded time of each fold
};

// Folds the profiler's pauses and most of the time between a watched job's windows, except where
// GPU work with a true duration ran meanwhile. O(GPU work * log pauses).
FoldedTime fold_pauses(const Trace& trace);

// Of a watched job, when no process had a window that is still whole.
SpanSet time_between_windows(const Trace& trace);

}  // namespace gprof::analyzer
