#include "analyzer/model/span.h"

#include <algorithm>

namespace gprof::analyzer {

SpanSet::SpanSet(std::vector<Span> spans) {
  if (!std::ranges::is_sorted(spans, {}, &Span::start)) std::ranges::sort(spans, {}, &Span::start);
  for (const Span& span : spans) {
    if (!span.valid() || span.end <= span.start) continue;
    if (!spans_.empty() && span.start <= spans_.back().end) {
      spans_.back().end = std::max(spans_.back().end, span.end);
    } else {
      spans_.push_back(span);
    }
  }
  running_.reserve(spans_.size());
  for (const Span& span : spans_) running_.push_back(total() + span.duration());
}

Time SpanSet::overlap(Span span) const {
  if (spans_.empty() || !span.valid()) return 0;
  // The profiler measures early in a run, so most events come after the last pause.
  if (span.start >= spans_.back().start) {
    return std::min(span.end, spans_.back().end) - std::min(span.start, spans_.back().end);
  }
  const auto next = std::ranges::upper_bound(spans_, span.start, {}, &Span::end);
  if (next->start >= span.end) return 0;
  if (next->end >= span.end) return span.end - std::max(span.start, next->start);
  return total_before(span.end) - total_before(span.start);
}

SpanSet SpanSet::shifted(Time by) const {
  SpanSet moved = *this;
  for (Span& span : moved.spans_) span = span.shifted(by);
  return moved;
}

SpanSet SpanSet::without(const SpanSet& holes) const {
  std::vector<Span> rest;
  for (Span span : spans_) {
    auto hole = std::ranges::upper_bound(holes.spans_, span.start, {}, &Span::end);
    for (; hole != holes.spans_.end() && hole->start < span.end; ++hole) {
      rest.push_back({span.start, hole->start});
      span.start = hole->end;
    }
    rest.push_back(span);
  }
  return SpanSet(std::move(rest));
}

Time SpanSet::total_before(Time time) const {
  const auto begun = std::ranges::upper_bound(spans_, time, {}, &Span::start) - spans_.begin();
  if (begun == 0) return 0;
  return running_[begun - 1] - std::max<Time>(0, spans_[begun - 1].end - time);
}

}  // namespace gprof::analyzer
