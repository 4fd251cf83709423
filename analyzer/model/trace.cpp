#include "analyzer/model/trace.h"

#include <algorithm>

namespace gprof::analyzer {

std::optional<std::string_view> Source::line(std::uint32_t number) const {
  std::size_t start = 0;
  for (std::uint32_t current = 1; start < text.size(); ++current) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    if (current == number) return std::string_view(text).substr(start, end - start);
    start = end + 1;
  }
  return std::nullopt;
}

Index Trace::range_of(const ApiCall& call) const {
  if (!call.span.valid()) return kNone;
  const auto later = std::ranges::upper_bound(
      ranges, std::pair(call.thread, call.span.start), {},
      [](const Range& range) { return std::pair(range.thread, range.span.start); });
  if (later == ranges.begin() || std::prev(later)->thread != call.thread) return kNone;
  auto index = static_cast<Index>(later - ranges.begin() - 1);
  while (index != kNone && ranges[index].span.end <= call.span.start) {
    index = ranges[index].enclosing;
  }
  return index;
}

}  // namespace gprof::analyzer
