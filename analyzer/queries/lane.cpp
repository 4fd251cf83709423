#include "analyzer/queries/lane.h"

#include <algorithm>

#include "analyzer/model/large_tables.h"

namespace gprof::analyzer {

void Lane::append(Span span, Index row) {
  if (size() % kStride == 0) {
    if (block_starts_.size() % kStride == 0) group_starts_.push_back(span.start);
    block_starts_.push_back(span.start);
    running_busy_.push_back(total_busy_);
  }
  if (span.duration() >= kLong) long_ends_.emplace_back(size(), span.end);
  intervals_.push_back(
      {span.start, static_cast<std::uint32_t>(std::min<Time>(span.duration(), kLong)), row});
  total_busy_ += span.duration();
}

void Lane::make_room(std::size_t count) {
  analyzer::make_room(intervals_, count);
  analyzer::make_room(block_starts_, count / kStride + 1);
  analyzer::make_room(running_busy_, count / kStride + 1);
}

void Lane::shrink_to_fit() {
  // Shrinking copies, and so would hold a large lane twice.
  constexpr std::size_t kLargestCopied = 1 << 16;
  if (size() > kLargestCopied) return;
  intervals_.shrink_to_fit();
  block_starts_.shrink_to_fit();
  running_busy_.shrink_to_fit();
}

std::pair<std::size_t, std::size_t> Lane::touching(Span window) const {
  std::size_t first = begun_before(window.start);
  if (first > 0 && span(first - 1).end >= window.start) --first;
  return {first, std::max(first, begun_before(window.end + 1))};
}

Time Lane::busy(Span window) const {
  return window.end > window.start ? before(window.end).busy - before(window.start).busy : 0;
}

Lane::Past Lane::before(Time time) const {
  Past past{begun_before(time)};
  if (past.begun == 0) return past;
  const std::size_t block = (past.begun - 1) / kStride;
  past.busy = running_busy_[block];
  for (std::size_t position = block * kStride; position < past.begun; ++position) {
    const Span interval = span(position);
    past.busy += std::min(interval.end, time) - interval.start;
  }
  return past;
}

std::optional<std::size_t> Lane::hit(Time time, Time tolerance) const {
  const std::size_t next = begun_before(time + 1);
  const Time past_previous = next > 0 ? time - span(next - 1).end : INT64_MAX;
  const Time until_next = next < size() ? span(next).start - time : INT64_MAX;
  if (size() == 0 || std::min(past_previous, until_next) > tolerance) return std::nullopt;
  return past_previous <= until_next ? next - 1 : next;
}

std::size_t Lane::begun_before(Time time) const {
  const std::size_t groups = std::ranges::lower_bound(group_starts_, time) - group_starts_.begin();
  if (groups == 0) return 0;
  // Walks let the processor fetch ahead, where a search would wait for each line in turn.
  std::size_t block = (groups - 1) * kStride;
  while (block + 1 < block_starts_.size() && block_starts_[block + 1] < time) ++block;
  std::size_t begun = block * kStride;
  __builtin_prefetch(&running_busy_[block]);
  for (std::size_t ahead = begun; ahead < std::min(begun + kStride, size()); ahead += 4) {
    __builtin_prefetch(&intervals_[ahead]);
  }
  while (begun < size() && intervals_[begun].start < time) ++begun;
  return begun;
}

Time Lane::long_end(std::size_t position) const {
  return std::ranges::lower_bound(long_ends_, std::pair(position, Time{0}))->second;
}

void LaneFiller::add(Span span, Index row) {
  constexpr std::size_t kLanesWithRoom = 4;
  std::size_t lane = 0;
  if (span.start >= first_taken_until_) {
    first_taken_until_ = span.end;
  } else {
    for (; !taken_.empty() && taken_.top().first <= span.start; taken_.pop()) {
      free_.push(taken_.top().second);
    }
    lane = free_.empty() ? lanes_.size() : free_.top();
    if (!free_.empty()) free_.pop();
    taken_.emplace(span.end, lane);
  }
  if (lane == lanes_.size()) lanes_.emplace_back().make_room(lane < kLanesWithRoom ? expected_ : 0);
  lanes_[lane].append(span, row);
}

std::vector<Lane> LaneFiller::take() {
  for (Lane& lane : lanes_) lane.shrink_to_fit();
  return std::move(lanes_);
}

}  // namespace gprof::analyzer
