#include "analyzer/html/thinning.h"

#include <algorithm>

namespace gprof::analyzer::html {
namespace {

std::size_t events_during(const std::vector<const Lane*>& lanes, Span window) {
  std::size_t count = 0;
  for (const Lane* lane : lanes) {
    const auto [first, last] = lane->touching(window);
    count += last - first;
  }
  return count;
}

// The least value up to `most` that `is_enough`, or else `most`. It is exact to about 3%.
Time least_that(Time most, const std::function<bool(Time)>& is_enough) {
  Time low = 0;
  while (most - low > std::max<Time>(1, most / 32)) {
    const Time middle = low + (most - low) / 2;
    (is_enough(middle) ? most : low) = middle;
  }
  return most;
}

}  // namespace

void Thinning::for_each_piece(const Lane& lane, const std::function<bool(Piece)>& visit) const {
  const auto [kept_from, kept_to] =
      whole.valid() ? lane.touching(whole) : std::pair(lane.size(), lane.size());
  for (std::size_t first = 0, end = 0; first < lane.size(); first = end) {
    end = first + 1;
    if (resolution > 0 && (first < kept_from || first >= kept_to)) {
      const Time start = lane.span(first).start;
      const Time limit = start + std::min(resolution, INT64_MAX - 1 - start);
      std::size_t within = lane.touching({limit, limit}).second;
      if (lane.span(within - 1).end > limit) --within;
      end = std::max(end, first < kept_from ? std::min(within, kept_from) : within);
    }
    if (!visit({first, end - first})) return;
  }
}

Thinning choose_thinning(const std::vector<const Lane*>& lanes, Time focus, std::size_t most) {
  Span all;
  for (const Lane* lane : lanes)
    all = all.joined({lane->span(0).start, lane->span(lane->size() - 1).end});
  if (!all.valid() || events_during(lanes, all) <= most) return {};

  focus = std::clamp(focus, all.start, all.end);
  const auto around = [&](Time reach) {
    return Span{focus - std::min(reach, focus - all.start),
                focus + std::min(reach, all.end - focus)};
  };
  Thinning thinning;
  const Time reach = least_that(all.duration(), [&](Time tried) {
    return events_during(lanes, around(tried)) > most * 2 / 5;
  });
  if (events_during(lanes, around(reach)) <= most / 2) thinning.whole = around(reach);

  thinning.resolution = least_that(std::max<Time>(all.duration(), 1), [&](Time tried) {
    std::size_t pieces = 0;
    for (const Lane* lane : lanes)
      Thinning{tried, thinning.whole}.for_each_piece(*lane,
                                                     [&](Piece) { return ++pieces <= most; });
    return pieces <= most;
  });
  return thinning;
}

}  // namespace gprof::analyzer::html
