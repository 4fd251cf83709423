#pragma once

#include "gui/timeline/scene.h"
#include "gui/widgets/theme.h"

// The rows that show an amount over time.
namespace gprof::gui {

void paint_memory(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme);
void paint_gpu_state(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme);

}  // namespace gprof::gui
