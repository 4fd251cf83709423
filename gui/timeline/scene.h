// All that decides what the timeline looks like at one moment.
#pragma once

#include <QRect>
#include <optional>
#include <vector>

#include "gui/document/document.h"
#include "gui/timeline/row_layout.h"
#include "gui/timeline/time_scale.h"

namespace gprof::gui {

// A flag, a tag or a caption, which stands for an event that may be too thin to point at.
struct Handle {
  QRect area;
  EventRef event;
};

struct Scene {
  const Document& document;
  RowLayout rows;
  TimeScale scale;
  QRect area;      // of the lanes; names are to its left, and the ruler is above it
  int scroll = 0;  // how much of the rows is above the area
  std::optional<EventRef> selected;
  std::optional<Span> swept;    // being dragged out, to zoom to
  std::vector<Handle> handles;  // as last painted

  [[nodiscard]] int to_widget_y(int row_y) const { return row_y - scroll + area.top(); }
  [[nodiscard]] int to_row_y(int widget_y) const { return widget_y + scroll - area.top(); }

  // Where an event is drawn, cut off just outside the area. Nothing if its lane is collapsed.
  [[nodiscard]] std::optional<QRect> box_of(EventRef event) const;
  [[nodiscard]] std::optional<EventRef> event_at(QPoint point) const;
};

}  // namespace gprof::gui
