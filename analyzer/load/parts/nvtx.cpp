#include "analyzer/load/parts/nvtx.h"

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
    case MarkerKind::kNameCategory:
      category_names_[pair_key(opened.domain, opened.category)] = opened.text;
      break;
  }
}

void RangePairer::leave_open() {
  stacks_.clear();
  started_.clear();
}

void RangePairer::name_categories() {
  if (category_names_.empty()) return;
  for (Range& range : ranges) {
    const auto name = category_names_.find(pair_key(range.domain, range.category));
    if (name != category_names_.end()) range.category_name = name->second;
  }
}

void RangePairer::close(std::size_t range, Time time) {
  ranges[range].span.end = time;
  ranges[range].unclosed = false;
}

}  // namespace gprof::analyzer
