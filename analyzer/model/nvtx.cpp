#include "analyzer/model/nvtx.h"

#include <algorithm>
#include <tuple>

#include "analyzer/model/large_tables.h"
#include "analyzer/model/numbering.h"

namespace gprof::analyzer {

void RangePairer::add(format::MarkerKind kind, std::uint64_t range_id, Range opened) {
  using format::MarkerKind;
  const Time time = opened.span.start;
  opened.is_mark = kind == MarkerKind::kMark;
  opened.unclosed = !opened.is_mark;
  switch (kind) {
    case MarkerKind::kMark:
      ranges.push_back(opened);
      break;
    case MarkerKind::kPush:
      stacks_[pair_key(opened.thread, opened.domain)].push_back(ranges.size());
      ranges.push_back(opened);
      break;
    case MarkerKind::kPop:
      if (auto& stack = stacks_[pair_key(opened.thread, opened.domain)]; stack.empty()) {
        ++unmatched_pops_;
      } else {
        close(stack.back(), time);
        stack.pop_back();
      }
      break;
    case MarkerKind::kStart:
      ranges.push_back(opened);
      if (const auto end = early_ends_.extract(range_id)) {
        close(ranges.size() - 1, end.mapped());
      } else {
        started_[range_id] = ranges.size() - 1;
      }
      break;
    case MarkerKind::kEnd:
      if (const auto start = started_.extract(range_id)) {
        close(start.mapped(), time);
      } else if (!early_ends_.try_emplace(range_id, time).second) {
        ++unmatched_pops_;
      }
      break;
  }
}

void RangePairer::close(std::size_t range, Time time) {
  ranges[range].span.end = time;
  ranges[range].unclosed = false;
}

void nest_ranges(std::vector<Range>& ranges) {
  sort_nearly_sorted(ranges, [](const Range& range) {
    return std::tuple(range.thread, range.span.start, -range.span.end);
  });
  for (Index index = 1; index < ranges.size(); ++index) {
    Range& range = ranges[index];
    Index open = ranges[index - 1].thread == range.thread ? index - 1 : kNone;
    while (open != kNone && ranges[open].span.end <= range.span.start) {
      open = ranges[open].enclosing;
    }
    range.enclosing = open;
  }
}

}  // namespace gprof::analyzer
