#include "analyzer/queries/folded_time.h"

#include <algorithm>

namespace gprof::analyzer {

FoldedTime::FoldedTime(SpanSet folds) : folds_(std::move(folds)) {
  places_.reserve(folds_.spans().size());
  for (const Span& fold : folds_.spans()) places_.push_back(folded(fold.start));
}

Time FoldedTime::folded(Time real) const {
  return real > 0 ? real - folds_.overlap({0, real}) : real;
}

Time FoldedTime::real(Time folded) const {
  const std::size_t passed = std::ranges::upper_bound(places_, folded) - places_.begin();
  if (passed == 0) return folded;
  return folds_.spans()[passed - 1].end + (folded - places_[passed - 1]);
}

SpanSet time_between_windows(const Trace& trace) {
  std::vector<Span> windows;
  for (const Process& process : trace.processes) {
    if (!process.is_watched) continue;
    windows.insert(windows.end(), process.captured->spans().begin(),
                   process.captured->spans().end());
  }
  return windows.empty() ? SpanSet()
                         : SpanSet({{0, trace.duration}}).without(SpanSet(std::move(windows)));
}

FoldedTime fold_pauses(const Trace& trace) {
  constexpr Time kMarginOfAWindow = 50'000'000;
  std::vector<Span> spans;
  const SpanSet between = time_between_windows(trace);
  for (const Span& gap : between.spans()) {
    if (gap.duration() > 2 * kMarginOfAWindow)
      spans.push_back({gap.start + kMarginOfAWindow, gap.end - kMarginOfAWindow});
  }
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.is_pause()) spans.push_back(overhead.span);
  }
  const SpanSet pauses(std::move(spans));
  if (pauses.total() == 0) return {};

  std::vector<Span> work;
  for (const GpuOp& op : trace.ops) {
    if (op.span.valid() && !op.instrumented && pauses.overlap(op.span) > 0) work.push_back(op.span);
  }
  return FoldedTime(pauses.without(SpanSet(std::move(work))));
}

}  // namespace gprof::analyzer
