#include "analyzer/timeline/lane.h"

#include <algorithm>

namespace gprof::analyzer {

void Lane::append(Span span, Index row) {
  if (size() % kStride == 0) running_busy_.push_back(total_busy_);
  starts_.push_back(span.start);
  ends_.push_back(span.end);
  rows_.push_back(row);
  total_busy_ += span.duration();
}

void Lane::shrink_to_fit() {
  starts_.shrink_to_fit();
  ends_.shrink_to_fit();
  rows_.shrink_to_fit();
}

std::pair<std::size_t, std::size_t> Lane::touching(Span window) const {
  const std::size_t first = std::ranges::lower_bound(ends_, window.start) - ends_.begin();
  const std::size_t last = std::ranges::upper_bound(starts_, window.end) - starts_.begin();
  return {first, std::max(first, last)};
}

Time Lane::busy(Span window) const {
  return window.end > window.start ? busy_before(window.end) - busy_before(window.start) : 0;
}

std::optional<std::size_t> Lane::hit(Time time, Time tolerance) const {
  const std::size_t next = std::ranges::upper_bound(starts_, time) - starts_.begin();
  const Time past_previous = next > 0 ? time - ends_[next - 1] : INT64_MAX;
  const Time until_next = next < size() ? starts_[next] - time : INT64_MAX;
  if (size() == 0 || std::min(past_previous, until_next) > tolerance) return std::nullopt;
  return past_previous <= until_next ? next - 1 : next;
}

Time Lane::busy_before(Time time) const {
  const std::size_t begun = std::ranges::lower_bound(starts_, time) - starts_.begin();
  if (begun == 0) return 0;
  const std::size_t block = (begun - 1) / kStride;
  Time busy = running_busy_[block];
  for (std::size_t position = block * kStride; position < begun; ++position) {
    busy += std::min(ends_[position], time) - starts_[position];
  }
  return busy;
}

void LaneFiller::add(Span span, Index row) {
  for (; !taken_.empty() && taken_.top().first <= span.start; taken_.pop()) {
    free_.push(taken_.top().second);
  }
  std::size_t lane = lanes_.size();
  if (free_.empty()) {
    lanes_.emplace_back();
  } else {
    lane = free_.top();
    free_.pop();
  }
  lanes_[lane].append(span, row);
  taken_.emplace(span.end, lane);
}

std::vector<Lane> LaneFiller::take() {
  for (Lane& lane : lanes_) lane.shrink_to_fit();
  return std::move(lanes_);
}

}  // namespace gprof::analyzer
