// Intervals that don't overlap, stored so that painting costs by the pixel and not by the event.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

// 20 bytes an interval. Queries are O(log n).
class Lane {
 public:
  // `span` must not begin before the last one ends. `row` says which event it is.
  void append(Span span, Index row);
  void shrink_to_fit();

  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  [[nodiscard]] Span span(std::size_t position) const {
    return {starts_[position], ends_[position]};
  }
  [[nodiscard]] Index row(std::size_t position) const { return rows_[position]; }

  // The positions, from `first` up to `second`, of the intervals that touch the window.
  [[nodiscard]] std::pair<std::size_t, std::size_t> touching(Span window) const;

  // How much of the window the intervals cover. It may reach outside the trace.
  [[nodiscard]] Time busy(Span window) const;

  // The position of the interval at `time`, or else of the nearest within `tolerance`.
  [[nodiscard]] std::optional<std::size_t> hit(Time time, Time tolerance = 0) const;

 private:
  static constexpr std::size_t kStride = 32;

  [[nodiscard]] Time busy_before(Time time) const;

  std::vector<Time> starts_;
  std::vector<Time> ends_;
  std::vector<Index> rows_;
  std::vector<Time> running_busy_;  // before every kStride-th interval
  Time total_busy_ = 0;
};

// Puts each interval in the first lane that is free, so nested intervals get a lane for each depth.
class LaneFiller {
 public:
  // In start order. O(log lanes).
  void add(Span span, Index row);
  std::vector<Lane> take();

 private:
  template <class T>
  using SmallestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  std::vector<Lane> lanes_;
  SmallestFirst<std::pair<Time, std::size_t>> taken_;  // until when, and which lane
  SmallestFirst<std::size_t> free_;
};

}  // namespace gprof::analyzer
