#pragma once

#include "gui/timeline/scene.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// Paints a stream's work once more, by the line or the operator that asked for each launch.
// Neighbours with the same one are joined as they are drawn, so such a row takes no memory.
void paint_origins(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme);

}  // namespace gprof::gui
