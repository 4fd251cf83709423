#include "gui/timeline/scene.h"

#include <algorithm>

#include "gui/timeline/lane_layout.h"

namespace gprof::gui {

int Scene::indent_of(const Row& row, int text_height) const {
  return text_height + 4 + row.depth * (text_height * 2 / 3);
}

std::int64_t Scene::memory_at(const Row& row, double x) const {
  const Span column{scale.time_at(x), scale.time_at(x + 1)};
  if (column.start > scale.duration) return 0;
  return document.memory[row.gpu].most_during(document.trace.gpus[row.gpu].memory, column);
}

std::optional<double> Scene::state_at(const Row& row, double x) const {
  return row.state->during(document.trace.gpus[row.gpu], {scale.time_at(x), scale.time_at(x + 1)});
}

std::optional<QRect> Scene::box_of(EventRef event) const {
  const auto place = analyzer::place_of(document.tables, document.tracks, event);
  const Row* row = place ? rows.row_of(*place) : nullptr;
  if (row == nullptr) return std::nullopt;
  constexpr double kOutside = 20;
  const auto pixel = [&](Time time) {
    return area.left() + qRound(std::clamp(scale.x_of(time), -kOutside, scale.width + kOutside));
  };
  const Span span = analyzer::span_of(document.tables, event);
  const int left = pixel(span.start);
  return QRect(left, to_widget_y(row->lane_top(place->lane)), std::max(pixel(span.end) - left, 3),
               row->lane_height - 1);
}

std::optional<EventRef> Scene::event_at(QPoint point) const {
  if (!area.contains(point)) return std::nullopt;
  for (const Handle& handle : handles) {
    if (handle.area.contains(point)) return handle.event;
  }
  const int y = to_row_y(point.y());
  const Row* row = rows.row_at(y);
  if (row == nullptr) return std::nullopt;
  const std::optional<std::size_t> shown = row->track ? row->track : row->origins_of;
  if (const auto lane = shown ? row->lane_at(y) : std::nullopt) {
    constexpr double kReach = 4;
    const analyzer::Track& track = document.tracks[*shown];
    if (const auto near = event_near(track.lanes[*lane], scale, point.x() - area.left(), kReach)) {
      return EventRef{track.kind, *near};
    }
  }
  return std::nullopt;
}

}  // namespace gprof::gui
