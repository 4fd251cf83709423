#pragma once

#include <vector>

#include "gui/timeline/scene.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// Paints the rows in view, with their names. Returns the handles that it drew.
std::vector<Handle> paint_scene(QPainter& painter, const Scene& scene, const Theme& theme);

}  // namespace gprof::gui
