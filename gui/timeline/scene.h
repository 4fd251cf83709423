// All that decides what the timeline looks like at one moment.
#pragma once

#include <QRect>
#include <memory>
#include <optional>
#include <vector>

#include "analyzer/queries/search.h"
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
  std::vector<Index> launched;                         // by the selected call, in Trace::ops
  std::optional<Span> range;                           // selected, or being dragged out
  std::shared_ptr<const analyzer::NameFilter> search;  // what it does not match is faded
  std::vector<Handle> handles;                         // as last painted

  [[nodiscard]] int to_widget_y(int row_y) const { return row_y - scroll + area.top(); }
  [[nodiscard]] int to_row_y(int widget_y) const { return widget_y + scroll - area.top(); }

  [[nodiscard]] int indent_of(const Row& row, int text_height) const;  // of its name
  // The most that is allocated in the pixel column at `x` of the lanes.
  [[nodiscard]] std::int64_t memory_at(const Row& row, double x) const;
  // Likewise, the highest reading of a row with a GPU's state.
  [[nodiscard]] std::optional<double> state_at(const Row& row, double x) const;

  // Where an event is drawn, cut off just outside the area. Nothing if its lane is collapsed.
  [[nodiscard]] std::optional<QRect> box_of(EventRef event) const;
  [[nodiscard]] std::optional<EventRef> event_at(QPoint point) const;
};

}  // namespace gprof::gui
