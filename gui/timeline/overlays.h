// What is painted over and beside the timeline's events: the selection, the range and the names.
#pragma once

#include <span>

#include "gui/timeline/scene.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// `rows` are those in view.
void paint_overlays(QPainter& painter, const Scene& scene, std::span<const Row> rows,
                    const Theme& theme);

QColor heading_colour(const Row& row, const Theme& theme);

}  // namespace gprof::gui
