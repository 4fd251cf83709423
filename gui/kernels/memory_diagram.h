// The levels of memory as boxes, with what one launch moved between them.
#pragma once

#include "gui/charts/chart_data.h"
#include "gui/document/document.h"

namespace gprof::gui {

ChartData memory_diagram(const Document& document, const analyzer::ShapeStats& shape);

}  // namespace gprof::gui
