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
  auto next_spared = spared.spans().begin();
  std::pair<std::size_t, std::size_t> kept;  // the positions in the next spared stretch
  for (std::size_t first = 0, end = 0; first < lane.size(); first = end) {
    while (kept.second <= first) {
      kept = next_spared == spared.spans().end() ? std::pair(lane.size(), lane.size())
                                                 : lane.touching(*next_spared++);
    }
    end = first + 1;
    if (resolution > 0 && first < kept.first) {
      const Time start = lane.span(first).start;
      const Time limit = start + std::min(resolution, INT64_MAX - 1 - start);
      std::size_t within = lane.touching({limit, limit}).second;
      if (lane.span(within - 1).end > limit) --within;
      end = std::max(end, std::min(within, kept.first));
    }
    if (!visit({first, end - first})) return;
  }
}

Thinning choose_thinning(const std::vector<const Lane*>& lanes, const Sights& sights,
                         std::size_t most) {
  Span all;
  for (const Lane* lane : lanes)
    all = all.joined({lane->span(0).start, lane->span(lane->size() - 1).end});
  if (!all.valid() || events_during(lanes, all) <= most) return {};

  const Time focus = std::clamp(sights.focus, all.start, all.end);
  const auto around = [&](Time reach) {
    return Span{focus - std::min(reach, focus - all.start),
                focus + std::min(reach, all.end - focus)};
  };
  Thinning thinning;
  const Time reach = least_that(all.duration(), [&](Time tried) {
    return events_during(lanes, around(tried)) > most * 2 / 5;
  });
  if (events_during(lanes, around(reach)) <= most / 2) thinning.whole = around(reach);
  std::vector<Span> spared = {thinning.whole};
  std::size_t free = most / 8;
  for (const Span sight : sights.linked) {
    const std::size_t events = events_during(lanes, sight);
    if (events > free) continue;
    free -= events;
    spared.push_back(sight);
  }
  thinning.spared = SpanSet(std::move(spared));

  thinning.resolution = least_that(std::max<Time>(all.duration(), 1), [&](Time tried) {
    std::size_t pieces = 0;
    for (const Lane* lane : lanes)
      Thinning{tried, thinning.spared}.for_each_piece(*lane,
                                                      [&](Piece) { return ++pieces <= most; });
    return pieces <= most;
  });
  return thinning;
}

}  // namespace gprof::analyzer::html
