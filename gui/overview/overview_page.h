#pragma once

#include "gui/document/selection.h"

namespace gprof::gui {

// Where the time went, over the top findings and kernels and the line that is to blame.
QWidget* overview_page(const Document& document, Selection& selection);

}  // namespace gprof::gui
