#include "gui/timeline/lane_layout.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gprof::gui {
namespace {

using analyzer::Index;
using analyzer::Span;
using analyzer::Time;

constexpr double kNarrowestBox = 3;
constexpr double kOverhang = 4;  // keeps the edge of a cut box out of view
constexpr Time kAnyDistance = std::numeric_limits<Time>::max();

// The left edge of a pixel column.
struct Edge {
  double x = -1;
  Time time = 0;
  analyzer::Lane::Past past;
};

Edge edge_at(const analyzer::Lane& lane, const TimeScale& scale, double x) {
  const Time time = scale.time_at(x) + 1;
  return {x, time, lane.before(time)};
}

// It looks only at the column's last few events, which finding its edge has just read.
Piece crowd_between(const analyzer::Lane& lane, std::size_t first, const Edge& left,
                    const Edge& right) {
  constexpr std::size_t kMostCompared = 4;
  std::size_t longest = std::max(first, std::max(right.past.begun, kMostCompared) - kMostCompared);
  for (std::size_t other = longest + 1; other < right.past.begun; ++other) {
    if (lane.span(other).duration() > lane.span(longest).duration()) longest = other;
  }
  const double busy = static_cast<double>(right.past.busy - left.past.busy) /
                      static_cast<double>(std::max<Time>(right.time - left.time, 1));
  return {left.x, right.x, lane.row(longest), true, busy};
}

std::vector<FlagMark> spaced_marks(const analyzer::Trace& trace, const analyzer::Launches& launches,
                                   analyzer::Severity severity, const TimeScale& scale,
                                   double size) {
  const auto start_of = [&](Index row) { return trace.ops[row].span.start; };
  const Span window = scale.window();
  auto next = std::ranges::lower_bound(launches, window.start, {}, start_of);
  if (next != launches.begin() && trace.ops[*(next - 1)].span.end >= window.start) --next;

  std::vector<FlagMark> marks;
  while (next != launches.end() && start_of(*next) <= window.end) {
    const Span span = trace.ops[*next].span;
    const double left = std::max(scale.x_of(span.start), 0.0);
    const double x = std::min(left + size / 2, (left + scale.x_of(span.end)) / 2);
    marks.push_back({x, *next, severity});
    next =
        std::ranges::upper_bound(next + 1, launches.end(), scale.time_at(x + size), {}, start_of);
  }
  return marks;
}

}  // namespace

std::vector<Piece> lay_out_lane(const analyzer::Lane& lane, const TimeScale& scale) {
  std::vector<Piece> pieces;
  auto [position, last] = lane.touching(scale.window());
  double free_column = 0;  // the first that no crowd has
  Edge edge;               // after the last crowd
  while (position < last && free_column < scale.width) {
    const Span span = lane.span(position);
    const double left = std::max(scale.x_of(span.start), -kOverhang);
    const double right = std::min(scale.x_of(span.end), scale.width + kOverhang);
    const auto stands_alone = [&](std::size_t next) {
      return left >= free_column &&
             (next == lane.size() || scale.x_of(lane.span(next).start) >= left + kNarrowestBox);
    };
    if (right - left >= kNarrowestBox || stands_alone(position + 1)) {
      pieces.push_back({left, std::max(right, left + kNarrowestBox), lane.row(position)});
      ++position;
      continue;
    }
    const double column = std::max(std::floor(left), free_column);
    free_column = column + 1;
    const Edge before = edge.x == column ? edge : edge_at(lane, scale, column);
    edge = edge_at(lane, scale, free_column);
    pieces.push_back(crowd_between(lane, position, before, edge));
    if (right > free_column) continue;
    const std::size_t begun = edge.past.begun;
    const bool runs_on = begun > 0 && lane.span(begun - 1).end >= edge.time;
    position = std::max(position + 1, runs_on ? begun - 1 : begun);
  }
  return pieces;
}

std::optional<Index> event_near(const analyzer::Lane& lane, const TimeScale& scale, double x,
                                double reach) {
  const auto [first, last] = lane.touching({scale.time_at(x - reach), scale.time_at(x + reach)});
  if (first == last) return std::nullopt;
  // Across a fold, the nearest in time may be out of reach.
  return lane.row(std::clamp(*lane.hit(scale.time_at(x), kAnyDistance), first, last - 1));
}

std::vector<FlagMark> lay_out_flags(const analyzer::Trace& trace,
                                    const analyzer::FlaggedLaunches& flagged,
                                    const TimeScale& scale, double size) {
  const std::vector<FlagMark> warnings =
      spaced_marks(trace, flagged.warnings, analyzer::Severity::kWarning, scale, size);
  std::vector<FlagMark> marks = warnings;
  for (const FlagMark& note :
       spaced_marks(trace, flagged.notes, analyzer::Severity::kNote, scale, size)) {
    const auto near = std::ranges::upper_bound(warnings, note.x - size, {}, &FlagMark::x);
    if (near == warnings.end() || near->x >= note.x + size) marks.push_back(note);
  }
  std::ranges::sort(marks, {}, &FlagMark::x);
  return marks;
}

}  // namespace gprof::gui
