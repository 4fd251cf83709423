// Searches that start from their last answer, for times that come nearly in order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analyzer/model/span.h"

namespace gprof::analyzer {

// Counts the items at or before a time. O(log d), at d places from the last answer.
class Seeker {
 public:
  template <class Item, class Key>
  std::size_t count_until(const std::vector<Item>& sorted, Time time, Key key) {
    last_ = std::min(last_, sorted.size());
    if ((last_ > 0 && key(sorted[last_ - 1]) > time) ||
        (last_ < sorted.size() && key(sorted[last_]) <= time)) {
      move_to(sorted, time, key);
    }
    return last_;
  }

 private:
  // Streams overtake each other, so the answer is often a few places away, on either side.
  template <class Item, class Key>
  void move_to(const std::vector<Item>& sorted, Time time, Key key) {
    std::size_t low = last_;
    std::size_t high = last_;
    for (std::size_t step = 1; low > 0 && key(sorted[low - 1]) > time; step *= 2) {
      low -= std::min(low, step);
    }
    for (std::size_t step = 1; high < sorted.size() && key(sorted[high]) <= time; step *= 2) {
      high = std::min(sorted.size(), high + step);
    }
    last_ = std::ranges::upper_bound(sorted.begin() + low, sorted.begin() + high, time, {}, key) -
            sorted.begin();
  }

  std::size_t last_ = 0;
};

// SpanSet::overlap for spans that come nearly in order.
class SpanCursor {
 public:
  explicit SpanCursor(const SpanSet& set) : set_(&set) {}

  Time overlap(Span span) {
    if (span.start < last_.start || span.end > last_.end) return look_up(span.start, span.end);
    return is_in_set_ ? span.duration() : 0;
  }
  bool covers(Span span) { return overlap(span) == span.duration(); }

 private:
  // Apart, and with two numbers, so that overlap() is inlined and its span stays in registers.
  [[gnu::noinline]] Time look_up(Time start, Time end) {
    const std::vector<Span>& spans = set_->spans();
    const std::size_t next =
        seeker_.count_until(spans, start, [](const Span& one) { return one.end; });
    is_in_set_ = next < spans.size() && spans[next].start < end;
    if (!is_in_set_) {
      last_ = {next > 0 ? spans[next - 1].end : 0,
               next < spans.size() ? spans[next].start : INT64_MAX};
      return 0;
    }
    last_ = spans[next];
    return last_.end >= end ? end - std::max(start, last_.start) : set_->overlap({start, end});
  }

  const SpanSet* set_;
  Span last_;  // of the set, or between two of it; most spans lie inside the one that the last did
  bool is_in_set_ = false;
  Seeker seeker_;
};

}  // namespace gprof::analyzer
